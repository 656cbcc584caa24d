import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from photofix.colour.camera import angle_between, daylight
from photofix.errors import PhotofixError, UsageError
from photofix.training.wb.data import read_data
from photofix.training.wb.label_table import read_labels
from photofix.training.wb.scenes import Scene, split

LIGHT = np.array([0.5, 1.0, 0.75])


def write_wall(path, black=0, size=(96, 128), chart=None, light=LIGHT):
    """A white wall in 16-bit sensor counts, with a red chart in the given rows and columns."""
    counts = np.full((*size, 3), black + 1000 * light).astype(np.uint16)
    if chart:
        counts[chart] = black + np.array([1500, 0, 0])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", counts[..., ::-1])[1].tobytes())


def assert_shows_only_its_light(scene):
    assert angle_between(scene.linear.sum((0, 1)), scene.illuminant) < 0.2


def cells(*values):
    array = np.empty(len(values), object)
    array[:] = values
    return array


def test_gehler_shi(tmp_path):
    lights = [LIGHT, np.array([1.0, 0.8, 0.3]), np.array([0.3, 0.9, 1.0])]
    (tmp_path / "coordinates").mkdir()
    for name, black, light in zip(["8D5U5524", "IMG_0284", "IMG_0285"], [0, 129, 129], lights, strict=True):
        write_wall(tmp_path / name[:3] / "png" / f"{name}.png", black, chart=np.s_[22:58, 42:98], light=light)
        (tmp_path / "coordinates" / f"{name}_macbeth.txt").write_text("64 48\n20 10\n50 10\n20 30\n50 30\n1 1\n")
    savemat(tmp_path / "real_illum_568..mat", {"real_rgb": 900 * np.array(lights)})
    savemat(tmp_path / "folds.mat", {"te_split": cells(np.array([2]), np.array([1, 3]))})
    scenes = read_data([tmp_path]).scenes
    assert [(scene.camera, scene.fold) for scene in scenes] == [("Canon1Ds", 2), ("Canon5D", 1), ("Canon5D", 2)]
    for scene in scenes:
        assert_shows_only_its_light(scene)
    (tmp_path / "IMG" / "png" / "IMG_0284.png").unlink()
    with pytest.raises(PhotofixError, match="3 labels, but 2 pictures"):
        read_data([tmp_path])


def test_cube_plus(tmp_path):
    lights = [np.array([0.1 * number, 1.2, 0.5]) for number in range(1, 11)]
    for number, light in enumerate(lights, 1):
        size, cube = ((1100, 2200), np.s_[1050:, 2050:]) if number == 1 else ((64, 64), None)
        write_wall(tmp_path / "PNG_1_200" / f"{number}.PNG", 2048, size, cube, light)
    np.savetxt(tmp_path / "cube+_gt.txt", lights)
    scenes = read_data([tmp_path]).scenes
    assert len(scenes) == 10
    assert scenes[0].linear[-1, -1].max() == 0
    for scene in scenes:
        assert_shows_only_its_light(scene)


def test_nus(tmp_path):
    names = ["SonyA57_0001", "SonyA57_0002"]
    for name in names:
        write_wall(tmp_path / "PNG" / f"{name}.PNG", 128, chart=np.s_[9:30, 49:120])
    levels = {"darkness_level": 128, "saturation_level": 4093, "CC_coords": [[10, 30, 50, 120]] * 2}
    labels = {"all_image_names": cells(*names), "groundtruth_illuminants": [LIGHT] * 2}
    savemat(tmp_path / "SonyA57_gt.mat", labels | levels)
    scenes = read_data([tmp_path]).scenes
    assert [scene.name for scene in scenes] == names
    assert_shows_only_its_light(scenes[1])


def test_thumbnails(tmp_path):
    mosaic = io.BytesIO()
    Image.fromarray(np.full((64, 2048, 3), 128, np.uint8)).save(mosaic, "WEBP", lossless=True)
    mask = np.arange(64 * 64).reshape(1, 64, 64) < 64
    np.savez(tmp_path / "set.npz", mosaic=np.frombuffer(mosaic.getvalue(), np.uint8), scale=[LIGHT], mask=mask)
    (tmp_path / "set.csv").write_text("id,camera,scene_group,fold,r,g,b\n7,mine,room,2,0.5,1,0.75\n")
    (tmp_path / "cameras.json").write_text(json.dumps({"mine": {"xyz_to_camera": {"D65": np.eye(3).tolist()}}}))
    (scene,) = read_data([tmp_path]).scenes
    assert (scene.place, scene.fold, scene.linear[0].max()) == (("set", "room"), 2, 0)
    np.testing.assert_array_equal(scene.xyz_to_camera, np.eye(3))
    assert_shows_only_its_light(scene)


@pytest.mark.parametrize(
    "table",
    [
        "file,r,g,b\nshots/007.png,0.5,1,0.75\n",
        "\ufeffImage;Red;Green;Blue\r\n7;0,5;1;0,75\r\n;;;\r\n",
        'My lights,,,\n\n B ,G,R,File name\n"0,75",1,5E-01,SHOTS\\007.PNG\n',
        "image\tmean_r\tmean_g\tmean_b\tnotes\n007\t500\t1000\t750\ta, b\n",
    ],
)
def test_a_folder_with_a_table(tmp_path, table):
    write_wall(tmp_path / "shots" / "007.png", black=512)
    (tmp_path / "labels.csv").write_bytes(table.encode())
    (scene,) = read_data([tmp_path], black_level=512).scenes
    assert_shows_only_its_light(scene)
    assert angle_between(daylight(scene.xyz_to_camera), LIGHT) < 5  # judged from the pictures


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"a,0.5,,1", "line 2: .* is no illuminant"),
        (b"a,0.5,nan,1", "is no illuminant"),
        (b'a,"1,200",900,600', "thousands"),
        (b"a,0,5,1,0,7", "more cells"),
        (b"caf\xe9,1,1,1", "CSV UTF-8"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (tmp_path / "labels.csv").write_bytes(b"file,r,g,b\n" + row)
    with pytest.raises(PhotofixError, match=cause):
        read_labels(tmp_path / "labels.csv")


def test_a_missing_or_ambiguous_picture_is_named(tmp_path):
    (tmp_path / "labels.csv").write_text("file,r,g,b\nwall,1,1,1\n")
    with pytest.raises(PhotofixError, match="line 2: no pictures are called 'wall'"):
        read_data([tmp_path])
    for folder in "ab":
        write_wall(tmp_path / folder / "wall.png")
    with pytest.raises(PhotofixError, match="2 pictures are called"):
        read_data([tmp_path])


def test_holding_out_a_picture_takes_its_whole_group():
    rows = [("a", "1", 1, "room"), ("a", "2", 1, "room"), ("a", "3", 2, "park"), ("b", "1", 1, "room")]
    scenes = [Scene(collection, name, LIGHT, LIGHT, fold=fold, group=group) for collection, name, fold, group in rows]
    assert split(scenes, ["a/1"]) == (scenes[2:], scenes[:2])
    assert split(scenes, ["a:2", "b"]) == (scenes[:2], scenes[2:])
    with pytest.raises(UsageError, match="the sets are a, b"):
        split(scenes, ["a:3"])
