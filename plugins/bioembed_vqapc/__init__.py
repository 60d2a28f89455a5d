"""VQ-APC, read from s3prl's checkpoints with torch alone."""

from dataclasses import dataclass

from bioembed import EmbedderSpec
from bioembed.weights import Layer, Pooling, Published, WeightsOptions

OFFICIAL = Published(
    embedder="vqapc",
    url="https://huggingface.co/leo19941227/apc_series/resolve/main/vq_apc_360hr.ckpt",
)


@dataclass(frozen=True, kw_only=True)
class VqapcOptions(WeightsOptions):
    layer: Layer = "last"
    pooling: Pooling = "mean"


VQAPC = EmbedderSpec(
    load="bioembed_vqapc.embedder:Vqapc",
    summary="VQ-APC, a recurrent model of speech",
    caveat="Not run on its real weights, only on random ones.",
    licence="none known for the weights; s3prl, which publishes them, is Apache-2.0",
    citation="Chung, Tang and Glass (2020). Vector-quantized autoregressive predictive coding.",
    options=VqapcOptions,
    readiness=OFFICIAL.readiness,
)
