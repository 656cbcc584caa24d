import pytest

from photofix.errors import UsageError
from photofix.settings import Illuminant, Output, Runtime, Settings, Temperature, WhiteBalanceMode, parse_wb


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Auto", WhiteBalanceMode.AUTO),
        ("5200K", Temperature(5200)),
        (" 3200 k", Temperature(3200)),
        ("0.6,0.5,0.4", Illuminant((0.6, 0.5, 0.4))),
        ("[0.6, 0.5, 0.4]", Illuminant((0.6, 0.5, 0.4))),
    ],
)
def test_white_balance_is_read_as_people_type_it(text, expected):
    assert parse_wb(text) == expected


@pytest.mark.parametrize(
    "text", ["", "sunny", "5200", "k", "52K", "nanK", "1,2", "1,2,3,4", "1,0,1", "1,nan,1", "1,inf,1"]
)
def test_any_other_white_balance_is_a_usage_error(text):
    with pytest.raises(UsageError):
        parse_wb(text)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (Settings, {"strength": -0.1}),
        (Settings, {"strength": float("nan")}),
        (Runtime, {"tile": 0}),
        (Runtime, {"device": "tpu"}),
        (Runtime, {"device": "mps", "backend": "onnx"}),
        (Output, {"quality": 101}),
        (Output, {"format": "gif"}),
    ],
)
def test_values_out_of_range_are_usage_errors(kind, values):
    with pytest.raises(UsageError):
        kind(**values)
