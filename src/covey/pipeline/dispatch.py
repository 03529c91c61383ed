"""The pipeline that suits a set of options. Each is imported only when it is needed."""

from covey.pipeline.fit import Pipeline
from covey.pipeline.options import Options, TrackOptions


def pipeline_for(options: Options) -> Pipeline:
    """The pipeline that runs the job and the method of these options."""
    if isinstance(options, TrackOptions):
        from covey.pipeline.track import TrackingPipeline

        return TrackingPipeline(options)
    if options.method == "buddy":
        from covey.pipeline.buddy_steps import BuddyPipeline

        return BuddyPipeline(options)
    if options.distance == "precomputed":
        from covey.pipeline.matrix_steps import MatrixPipeline

        return MatrixPipeline(options)
    return Pipeline(options)
