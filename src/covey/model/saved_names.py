"""The names under which a model file stores each class and field.

They are the file format, so they stay as they are when the code is renamed. A file can build these
classes and no others.
"""

from typing import NamedTuple

from covey.algorithms.base import NearestCentre
from covey.algorithms.buddy import WeightRanges
from covey.algorithms.constrained import Priced
from covey.algorithms.distance_matrix import NearestByDistances
from covey.algorithms.edited import Merged, Split
from covey.algorithms.medoids import Distance, NearestMedoid
from covey.algorithms.mixture import Mixture
from covey.algorithms.pca import Projected, Projection
from covey.algorithms.prototypes import NearestPrototype
from covey.algorithms.ratio import LowestRatio
from covey.dataset.periods import PeriodLevels
from covey.model.outliers import OutlierBounds
from covey.model.overrides import Overrides
from covey.model.provenance import Provenance
from covey.preprocessing.categorical import CategoryStep
from covey.preprocessing.circular import CircularStep
from covey.preprocessing.composition import RowTransform
from covey.preprocessing.embeddings import SphereStep
from covey.preprocessing.encoder import Encoder
from covey.preprocessing.impute import Imputer
from covey.preprocessing.multi_select import MultiSelectStep
from covey.preprocessing.numeric import NumberStep
from covey.preprocessing.position import Position
from covey.preprocessing.preprocessor import Preprocessor
from covey.preprocessing.residualise import Adjustment
from covey.preprocessing.text import TextStep, WeightStep
from covey.preprocessing.topic_space import Novelty
from covey.table.cell_format import CellFormat
from covey.table.cycles import Cycle
from covey.table.table import Pivot, RollUp, Valued


class Saved(NamedTuple):
    """How one dataclass is stored."""

    name: str
    fields: str
    """Each field's saved name, or `saved=attribute` where the two differ."""

    @property
    def attributes(self) -> dict[str, str]:
        """The attribute for each saved name."""
        return {each.split("=")[0]: each.split("=")[-1] for each in self.fields.split()}


MODEL = Saved(
    "Model",
    "formats space=preprocessor placer=predictor fences=outlier_bounds numbers names shares "
    "columns verdict keep_totals skip_aggregates pivot levels weights weight_column sharpness "
    "together provenance overrides",
)
SAVED: dict[type, Saved] = {
    # Predictors
    NearestCentre: Saved("NearestCentre", "centres"),
    NearestMedoid: Saved("NearestMedoid", "medoids distance"),
    NearestPrototype: Saved("NearestPrototype", "prototypes groups"),
    LowestRatio: Saved("LowestRatio", "centres scales offsets"),
    WeightRanges: Saved("WeightRanges", "sizes lowest highest branches levels width"),
    Mixture: Saved("Mixture", "means factors offsets"),
    NearestByDistances: Saved("NearestByDistances", "members spreads"),
    Priced: Saved("Priced", "inner prices power"),
    Projected: Saved("Projected", "projection inner"),
    Merged: Saved("Merged", "inner groups shares"),
    Split: Saved("Split", "inner parent halves"),
    # Their parts
    Distance: Saved("Distance", "name power scales whitening"),
    Projection: Saved("Projection", "mean matrix"),
    OutlierBounds: Saved("Fences", "distance features low high"),
    # Preprocessing
    Preprocessor: Saved(
        "Space",
        "numbers categories donors=imputer set_aside weighed texts shapes adjustment circular "
        "multi_select positions",
    ),
    NumberStep: Saved("NumberStep", "column kind centre scale bend reach levels blank"),
    CategoryStep: Saved("CategoryStep", "column levels shares pooled"),
    CircularStep: Saved("CircularStep", "column cycle cut numbers"),
    Cycle: Saved("Cycle", "kind start is_clock names words"),
    Position: Saved("Position", "latitude longitude centre numbers"),
    MultiSelectStep: Saved("MultiSelectStep", "column separator options numbers"),
    Imputer: Saved("Donors", "index slope trust"),
    WeightStep: Saved("WeightStep", "column"),
    TextStep: Saved("TextStep", "column centre scale stems axes encoder projection novelty"),
    Encoder: Saved("Encoder", "name digest"),
    Novelty: Saved("Novelty", "axes least"),
    SphereStep: Saved("SphereStep", "column centre scale"),
    RowTransform: Saved("Shape", "by columns typical flat flat_is_relative"),
    Adjustment: Saved("Adjustment", "numbers categories slopes gains"),
    # For `covey revise`
    Provenance: Saved(
        "Provenance",
        "method algorithm seed where lines as_of described name_column value untested edits "
        "colours reading source limits",
    ),
    Overrides: Saved("Overrides", "checksum indices labels"),
    # Reading
    CellFormat: Saved("CellFormat", "type decimal units date_order levels missing"),
    Pivot: Saved("Pivot", "rows items values formats columns series rollup weight"),
    RollUp: Saved("RollUp", "expression as_of days"),
    Valued: Saved("Valued", "column combine absent_is_zero"),
    PeriodLevels: Saved("PeriodLevels", "time columns is_amount periods levels"),
}
