from dat_integrations import judges
from tests.judges.rig import output_of


def test_the_public_names_are_pinned():
    assert sorted(judges.__all__) == [
        "CachedJudge",
        "ChatJudge",
        "CrossEncoderJudge",
        "OpenAIJudge",
        "RUBRIC",
        "Reply",
    ]


def test_importing_the_judges_loads_no_client_or_model():
    loaded = output_of("import dat_integrations.judges; print(*sys.modules)")
    assert "dat_integrations.judges.cache" in loaded
    assert not {"openai", "redis", "numpy", "torch"} & set(loaded)
