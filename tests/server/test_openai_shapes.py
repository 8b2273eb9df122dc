from dataclasses import replace

from earwitness.server.openai_shapes import text_events

from samples import event, result, spoken


def test_a_sound_that_outlasts_a_delta_is_tagged_from_the_next_one():
    first = result(spoken("One two."), [])
    second = replace(first, words=first.words + spoken("Three four.", 5), events=[event("music", 0, 9)])
    *deltas, done = text_events([first, second, second])
    assert [each["delta"] for each in deltas] == ["One two.", " <music> Three four. </music>"]
    assert done == {"type": "transcript.text.done", "text": "<music> One two. Three four. </music>"}
