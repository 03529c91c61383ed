"""Charts as Vega-Lite specifications. One specification gives the page's chart, PNG and SVG."""

from covey.report.charts.basic import bar_chart, curve_chart
from covey.report.charts.chart import Chart
from covey.report.charts.flow import flow_chart
from covey.report.charts.scatter import scatter_chart

__all__ = ["Chart", "bar_chart", "curve_chart", "flow_chart", "scatter_chart"]
