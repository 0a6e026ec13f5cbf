"""The variables that keep libraries from fetching lists and reporting their use."""

QUIET = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    # Chroma's.
    "ANONYMIZED_TELEMETRY": "False",
}
