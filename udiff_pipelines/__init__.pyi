from .evaluation.generation import generation_metrics as generation_metrics
from .geometry.distance import mesh_to_udf as mesh_to_udf
from .geometry.files import load_mesh as load_mesh
from .geometry.files import load_points as load_points
from .geometry.frame import to_unit_frame as to_unit_frame
from .geometry.meshing import udf_to_mesh as udf_to_mesh
from .models.autoencoder import UDFAutoencoder as UDFAutoencoder
from .models.fine_predictor import UDiFFFinePredictor as UDiFFFinePredictor
from .models.sheet_predictor import UDiFFSheetPredictor as UDiFFSheetPredictor
from .models.unet import UDiFFUNet3DConditionModel as UDiFFUNet3DConditionModel
from .models.wavelet import WaveletUDFTransform as WaveletUDFTransform
from .pipelines.text2tex import Text2TexPipeline as Text2TexPipeline
from .pipelines.udiff import UDiFFPipeline as UDiFFPipeline
from .pipelines.udiff import UDiFFPipelineOutput as UDiFFPipelineOutput
from .reconstruction.points import reconstruct_points as reconstruct_points
from .reconstruction.views import reconstruct_views as reconstruct_views
from .texturing.fabric import FabricPainter as FabricPainter

__version__: str
