"""Vega-Lite specifications. One serves the page, the PNG and the SVG."""
