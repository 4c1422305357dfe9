import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ModelInfo, Price
from support import workshop
from support.scripted import Scripted
from support.skills import write_skill

YES = ReplayOptions(yes=True)
MINED = {"id": "mined", "prompt": "PRIVATE", "episodes": ["e1"]}


@pytest.fixture
def world():
    def script(model, request):
        return workshop.verify(request.prompt) if model == "v" else "no"

    return Scripted(script, info=ModelInfo(price=Price(1, 1)))


def test_a_mined_case_is_explained_only_with_consent(tmp_path, world):
    write_skill(tmp_path, cases=[workshop.cases(1)[0] | MINED])
    world.run(tmp_path, yes=True)
    assert world.gauge.diagnose(tmp_path).outcome == "finding"

    with pytest.raises(InputError, match="history to scripted:v"):
        world.gauge.diagnose(tmp_path, verifier="scripted:v")
    assert not world.calls_to("v")

    world.gauge.diagnose(tmp_path, verifier="scripted:v", options=YES)
    assert "PRIVATE" in world.calls_to("v")[0].prompt


def test_evolve_names_every_model_that_would_see_a_mined_case(tmp_path, world):
    write_skill(tmp_path, cases=[workshop.cases(1)[0] | MINED])
    models = {"model": "scripted:m", "generator": "scripted:g", "verifier": "scripted:v"}

    with pytest.raises(InputError, match=r"history to scripted:m.*scripted:g.*scripted:v"):
        world.gauge.evolve(tmp_path, **models, options=ReplayOptions(max_calls=500))
    assert not world.calls
    assert world.gauge.evolve(tmp_path, **models, options=YES).status == "not_found"


def test_generate_never_reads_a_mined_case(tmp_path, world):
    write_skill(tmp_path, cases=[MINED | {"rubric": ["Good"]}])

    [asset] = world.gauge.generate_cases(tmp_path, model="scripted:v").assets

    assert len(asset.cases) == 8
    assert not any("PRIVATE" in request.prompt for request in world.calls_to("v"))
