import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcil_ros.errors import InputError
from lcil_ros.language.answers import checked_sentences, is_stop
from lcil_ros.language.tasks import TaughtTasks, group_into_tasks

TASKS = TaughtTasks(
    [
        ["go to the red box", "approach the red box", "go to the red crate"],
        ["go to the blue box", "approach the blue box"],
        ["go to the blue ball"],
    ]
)


@pytest.mark.parametrize(
    ("text", "task"),
    [("Please GO to the red box!", 0), ("approach the red crate", 0), ("approach a blue ball", 2)],
)
def test_wordings_that_the_teacher_vouches_for_are_taken(text, task):
    assert TASKS.match(text) == task


@pytest.mark.parametrize(
    "text",
    ["do not go to the red box", "go to the red ball", "pick up the red box", "go to the box"],
)
def test_nothing_else_is(text):
    assert TASKS.match(text) is None


def test_episodes_that_share_a_sentence_are_one_task():
    wordings, tasks = group_into_tasks([["a b"], ["c"], ["d"], ["D!", "A b"]])
    assert tasks == [0, 1, 0, 0] and wordings == [["a b", "d"], ["c"]]


def test_a_bare_stop_is_a_stop_and_cannot_be_taught():
    assert is_stop("STOP, please!") and not is_stop("stop at the door")
    with pytest.raises(InputError, match="cannot be taught"):
        checked_sentences("stop")


@given(st.text(max_size=320))
def test_any_text_gives_tidy_sentences_or_a_refusal(text):
    try:
        sentences = checked_sentences(text)
    except InputError as refusal:
        assert "sentence" in str(refusal) or "stops" in str(refusal)
    else:
        assert checked_sentences("\n".join(sentences)) == sentences
