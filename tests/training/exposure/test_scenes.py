import pytest

from photofix.errors import UsageError
from photofix.training.exposure.evaluate import pairs_to_score
from photofix.training.exposure.scenes import Kind, find_scenes
from photofix.training.exposure.task import divide


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def summary(found):
    return {
        (scene.split, scene.reference and scene.reference.name, *(path.name for path in scene.inputs))
        for scene in found.scenes
    }


def test_lcdp_pairs_by_name_and_reports_leftovers(tmp_path):
    lay_out(tmp_path, "input/a.png", "input/b.png", "gt/b.png", "gt/c.png", "input/._b.png", "input/Thumbs.db")
    lay_out(tmp_path, "valid-input/v.png", "valid-gt/v.png", "test-input/t.png", "test-gt/t.png")
    found = find_scenes([tmp_path])
    assert summary(found) == {("train", "b.png", "b.png"), ("valid", "v.png", "v.png"), ("test", "t.png", "t.png")}
    assert found.leftovers == [tmp_path / "input/a.png", tmp_path / "gt/c.png"]

    training, validation = divide(found.scenes, [])
    assert [scene.reference.name for scene in training + validation] == ["b.png", "v.png"]
    assert [scene.reference.name for scene in pairs_to_score(found.scenes, None)] == ["t.png"]


def test_msec_cuts_only_the_last_underscore_and_tests_against_expert_c(tmp_path):
    lay_out(tmp_path / "training", "INPUT_IMAGES/a1-dgw_146_N1.5.JPG", "INPUT_IMAGES/a1-dgw_146_0.JPG")
    lay_out(tmp_path / "training", "GT_IMAGES/a1-dgw_146.jpg")
    lay_out(tmp_path / "testing", "INPUT_IMAGES/t_P1.JPG", *(f"expert_{x}_testing_set/t.jpg" for x in "abcde"))
    found = find_scenes([tmp_path])
    assert summary(found) == {
        ("train", "a1-dgw_146.jpg", "a1-dgw_146_0.JPG", "a1-dgw_146_N1.5.JPG"),
        ("test", "t.jpg", "t_P1.JPG"),
    }
    assert found.scenes[0].reference.parent.name == "expert_c_testing_set"


@pytest.mark.parametrize("given", [["."], ["Dataset_Part1", "Dataset_Part2"]])
def test_sice_nested_twice_holds_out_part_ones_listed_scenes(tmp_path, given):
    one, two = tmp_path / "Dataset_Part1/Dataset_Part1", tmp_path / "Dataset_Part2"
    lay_out(one, "4/1.JPG", "4/2.JPG", "5/3.JPG", "Label/4.PNG", "Label/5.JPG")
    lay_out(two, "4/9.JPG", "Label/4.JPG")
    (two / "testing index.txt").write_text("4\r\n23\r\n")
    assert summary(find_scenes([tmp_path / name for name in given])) == {
        ("test", "4.PNG", "1.JPG", "2.JPG"),
        ("train", "5.JPG", "3.JPG"),
        ("train", "4.JPG", "9.JPG"),
    }


def test_brackets_and_good_photos(tmp_path):
    lay_out(tmp_path, "brackets/church/0.jpg", "brackets/church/1.jpg", "holiday/1.jpg", "holiday/2.jpg")
    kinds = [(scene.kind, len(scene.inputs)) for scene in find_scenes([tmp_path]).scenes]
    assert kinds == [(Kind.BRACKET, 2), (Kind.GOOD, 1), (Kind.GOOD, 1)]


def test_any_two_folders_pair_whatever_the_case_and_extension(tmp_path):
    lay_out(tmp_path, "mine/IMG_1.JPG", "mine/IMG_1_2.JPG", "edited/img_1.tif", "edited/img_1_2.tif")
    found = find_scenes([tmp_path / "mine"], tmp_path / "edited")
    assert summary(found) == {("train", "img_1.tif", "IMG_1.JPG"), ("train", "img_1_2.tif", "IMG_1_2.JPG")}


def test_two_references_of_one_name_are_ambiguous(tmp_path):
    lay_out(tmp_path, "input/a.jpg", "reference/a.jpg", "reference/a.png")
    with pytest.raises(UsageError, match=r"a\.jpg and a\.png"):
        find_scenes([tmp_path])


def test_validation_data_is_never_trained_on(tmp_path):
    lay_out(tmp_path, *(f"good/{n}.jpg" for n in range(100)), "validation/good/v.jpg", "good/mine/m.jpg")
    training, held_out = divide(find_scenes([tmp_path / "good"]).scenes, [])
    assert (len(training), len(held_out)) == (98, 3)
    training, _ = divide(find_scenes([tmp_path]).scenes, find_scenes([tmp_path / "good/mine"]).scenes)
    assert {scene.inputs[0].stem for scene in training} == {str(n) for n in range(100)}
    with pytest.raises(UsageError, match="nothing to train on"):
        divide(find_scenes([tmp_path / "validation"]).scenes, [])


def test_an_index_marks_photos_with_a_mood(tmp_path):
    lay_out(tmp_path, "trip/dusk.jpg", "trip/noon.jpg")
    (tmp_path / "index.csv").write_text("file,mood\r\ntrip/dusk.jpg,sunset\r\ntrip/noon.jpg,\r\n", "utf-8-sig")
    assert [scene.has_mood for scene in find_scenes([tmp_path]).scenes] == [True, False]
