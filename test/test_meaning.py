import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import cart, cart_episode, lcil
from lcil_ros.benchmarks.commands import accuracy, judge, outcome
from lcil_ros.core import Refusal
from lcil_ros.errors import InputError
from lcil_ros.language.combinations import combinations
from lcil_ros.language.entailment import implications
from lcil_ros.language.meaning import Meaning
from lcil_ros.language.pretrained import JUDGE, TEXT_ENCODER, WEIGHTS, file_of
from lcil_ros.language.tables import read_phrases, read_table
from lcil_ros.language.word_vectors import sentence_vectors
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.training.trainer import Recipe, train

SENTENCES = Path(__file__).with_name("sentences")
TASKS = {
    "door": ["go to the green door"],
    "gate": ["go to the green gate"],
    "white": ["go to the white door"],
    "left": ["turn left"],
    "right": ["turn right"],
    "stack": ["put the cup on the plate"],
    "twist": ["take the knob and twist it"],
}


@pytest.fixture(scope="module")
def meaning():
    return Meaning(list(TASKS.values()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Um, could you head over to the GREEN door, please?", "door"),
        ("go to the gren gate", "gate"),
        ("turn right now", "right"),
        ("go to the green gate right now", "gate"),
        ("go to the green door, no wait, the white one", "white"),
        ("turn left, sorry, right", "right"),
        ("go to the white door, not the green one", "white"),
        ("go to the green gate and stop there", "gate"),
        ("take the knob, then twist it", "twist"),
        ("turn left, then take the knob and twist it", "left>twist"),
        ("turn left after going to the green gate", "gate>left"),
        ("before you turn right turn left", "left>right"),
        ("turn left, go to the green gate first", "gate>left"),
        ("turn left, but first, turn right", "right>left"),
        ("turn left first, then turn right", "left>right"),
        ("turn left, actually no, go back to the green gate", "gate"),
        ("stop or you'll hit her", "stop"),
        ("turn left and turn left", "left>left"),
        ("go to the green door and then the green gate", "door>gate"),
        ("turn left, no, stop", "stop"),
        ("stpo", "stop"),
    ],
)
def test_what_is_taken(meaning, text, expected):
    assert outcome(meaning, list(TASKS), text) == expected


@pytest.mark.parametrize(
    ("text", "reason", "untaught"),
    [
        ("do nto turn left", "not to do", ""),
        ("turn left, not yet", "not to do", ""),
        ("is the green door open?", "question", ""),
        ("we went to the green door", "remark", ""),
        ("go to the door", "more than one", ""),
        ("turn left or right", "leaves open", ""),
        ("geh zur grünen Tür", "not English", ""),
        ("go to the white gate", "never taught", "go to the white gate"),
        ("crash into the green door", "never taught", "crash into the green door"),
        ("turn left, turn right, turn left first", "order", ""),
        ("paint the green door", "never taught", "paint the green door"),
        ("put the plate on the cup", "never taught", "put the plate on the cup"),
        ("turn left, then water the plants", "never taught", "water the plants"),
    ],
)
def test_a_refusal_has_its_reason_and_only_a_command_is_asked_for(meaning, text, reason, untaught):
    refusal = meaning.decide(text)
    assert reason in refusal.reason and "nearest taught" in refusal.reason
    assert refusal.untaught == untaught


@given(st.lists(st.sampled_from([*TASKS]), min_size=1, max_size=5), st.data())
@settings(max_examples=25)
def test_any_chain_of_taught_commands_keeps_its_order(meaning, tasks, data):
    link = data.draw(st.sampled_from([", then ", " and then ", ". Next, ", "; after that "]))
    text = link.join(TASKS[task][0] for task in tasks)
    assert outcome(meaning, list(TASKS), text) == ">".join(tasks)
    assert isinstance(meaning.decide(f"{text}{link}don't turn left"), Refusal)


_GRAMMAR = "then and after before no not the one , . that means stop you to i mean now please"


@given(st.text(max_size=320) | st.lists(st.sampled_from(_GRAMMAR.split())).map(" ".join))
def test_text_without_a_taught_word_never_moves_the_robot(meaning, text):
    assert outcome(meaning, list(TASKS), text) in ("refuse", "stop")


def test_other_vocabularies():
    verdicts = [
        verdict
        for taught in SENTENCES.glob("*_taught.tsv")
        for verdict in judge(
            read_phrases(taught),
            read_table(Path(str(taught).replace("_taught.", "_heard.")), "expect", "sentence"),
        )
    ]
    assert accuracy(verdicts) >= 0.9
    assert sum(verdict.wrong_motion for verdict in verdicts) <= 0.02 * len(verdicts)


def test_lcil_understand_answers_each_line_of_a_table_saved_by_a_spreadsheet(tmp_path):
    table = tmp_path / "taught.tsv"
    table.write_bytes(b"\xef\xbb\xbfSentence\tTask\r\n\r\nturn left\tleft\r\nturn right\tright\r\n")
    ended = lcil("understand", "--phrases", table, "--json", stdin="Turn left!\n\nhalt\n")
    answers = [json.loads(line) for line in ended.stdout.splitlines()]
    assert [answer["steps"] for answer in answers] == [["left"], [], ["stop"]]
    assert answers[0] == {"text": "Turn left!", "steps": ["left"], "refusal": None}


def test_a_sentence_of_two_tasks_is_refused_by_name(tmp_path):
    (tmp_path / "t.tsv").write_text("task\tsentence\na\tgo\nb\tGo!\n")
    with pytest.raises(InputError, match="both a and b"):
        read_phrases(tmp_path / "t.tsv")


def test_the_slim_judge_agrees_with_the_stock_one():
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    pairs = [("don't unstack it , 3.5 m", "go to the zürich dock"), ("turn left", "hang a left")]
    tokens = AutoTokenizer.from_pretrained(JUDGE)(pairs, padding=True, return_tensors="pt")
    model = AutoModelForSequenceClassification.from_pretrained(JUDGE)
    chances = model(**tokens).logits.softmax(1)[:, model.config.label2id["entailment"]]
    assert implications(pairs) == pytest.approx(chances.logit().tolist(), abs=0.01)


def test_the_exported_text_encoder_agrees_with_the_stock_one():
    texts, folder = ["Go to the Zürich dock!", "stop"], file_of(TEXT_ENCODER, WEIGHTS).parent
    stock, exported = (sentence_vectors(name, texts) for name in (str(folder), TEXT_ENCODER))
    assert exported.numpy() == pytest.approx(stock.numpy(), abs=1e-4)


def test_three_corners_give_the_fourth():
    found = combinations(["push the red box", "push the blue box", "push the red ball", "wave"])
    assert {one.sentence for one in found} == {"push the blue ball"}


@pytest.mark.parametrize("regular", [True, False])
def test_a_new_combination_runs_only_if_a_held_out_one_did(regular):
    """It can where the colour says nothing, and cannot where each pair is its own case."""
    speeds = {"red front": 0.4, "red rear": -0.4, "blue front": 0.4, "blue rear": -0.4}
    speeds |= {"green front": 0.4} | ({} if regular else {"blue front": -0.4, "blue rear": 0.4})
    episodes = [
        cart_episode(f"go to the {place} mark", speed, seed)
        for place, speed in speeds.items()
        for seed in range(4)
    ]
    policy = ImitationPolicy(train(cart(), episodes, Recipe("elcil", steps=300)))
    for place, speed in speeds.items():
        policy.start(policy.understand(f"go to the {place} mark")[0])
        action = policy.predict(*next(episodes[0].frames())).action
        assert action[0] == pytest.approx(speed, abs=0.15)
    understood = policy.understand("drive to the green rear mark")
    if regular:
        policy.start(understood[0])
        assert policy.predict(*next(episodes[0].frames())).action[0] < -0.1
    else:
        assert understood.untaught
