"""Scripts in which a name runs into the words around it."""

# For a character class: Thai, Lao, Burmese, Khmer, Japanese, Chinese, and Korean, whose particles join the name.
RUN_TOGETHER = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff\u1100-\u11ff\u3130-\u318f\uac00-\ud7ff"
)
