from hypothesis import given
from hypothesis import strategies as st

from photofix.batch.names import settle_names


def test_the_jpeg_twin_keeps_its_name():
    names = settle_names({"IMG_1.CR2": "IMG_1.jpg", "IMG_1.JPG": "IMG_1.JPG"})
    assert names == {"IMG_1.JPG": "IMG_1.JPG", "IMG_1.CR2": "IMG_1_cr2.jpg"}


def test_letter_case_and_accent_forms_count_as_clashes():
    sources = ["A/x.jpg", "a/X.jpg", "caf\u00e9.jpg", "cafe\u0301.jpg"]
    names = settle_names({source: source for source in sources})
    assert [names[source] for source in sources] == ["A/x.jpg", "a/X_2.jpg", "caf\u00e9.jpg", "cafe\u0301_2.jpg"]


def test_a_made_up_name_does_not_displace_a_real_one():
    names = settle_names({"A.jpg": "A.jpg", "a.jpg": "a.jpg", "a_2.jpg": "a_2.jpg"})
    assert names == {"A.jpg": "A.jpg", "a_2.jpg": "a_2.jpg", "a.jpg": "a_3.jpg"}


def test_an_earlier_result_keeps_its_name_when_a_twin_arrives():
    names = settle_names({"a.cr2": "a.jpg", "a.jpg": "a.jpg"}, earlier={"a.jpg": "a.cr2"})
    assert names == {"a.cr2": "a.jpg", "a.jpg": "a_2.jpg"}


@given(st.sets(st.tuples(st.sampled_from(["a", "A", "a_2", "a_cr2"]), st.sampled_from([".jpg", ".JPG", ".cr2"]))))
def test_names_are_distinct_and_stay_put_on_the_next_run(files):
    wishes = {stem + suffix: stem + suffix.replace(".cr2", ".jpg") for stem, suffix in sorted(files)}
    names = settle_names(wishes)
    assert len({name.lower() for name in names.values()}) == len(wishes)
    assert settle_names(wishes, {name: source for source, name in names.items()}) == names
