"""Which family a transformers speech model is of."""

import transformers
from transformers.models.auto import modeling_auto

from earwitness.errors import ModelError, error_line
from earwitness.training.asr.autoregressive import AutoregressiveModel
from earwitness.training.asr.base import SpeechModel
from earwitness.training.asr.ctc import CtcModel
from earwitness.whisper.models import full_name


def family_of(name: str) -> type[SpeechModel]:
    """Of a Whisper size, a repository or a folder. No weights are read."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = full_name(name)
    try:
        kind = transformers.AutoConfig.from_pretrained(source).model_type
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load {source}: {error_line(error)}") from error
    if kind in modeling_auto.MODEL_FOR_CTC_MAPPING_NAMES:
        return CtcModel
    if kind in modeling_auto.MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING_NAMES:
        return AutoregressiveModel
    raise ModelError(f"{source} is a {kind} model, which is neither a CTC nor an encoder-decoder speech model")


def load(name: str) -> SpeechModel:
    return family_of(name)(full_name(name))
