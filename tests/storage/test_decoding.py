import pytest

from raysum.errors import Unreadable
from raysum.storage.decoding import decode

MEASURES = "Moss grew 5.66±0.51 mm on ½ of the 3 m² plots at 4°C, with 10 µM of “food”."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("copies", [1, 200])
def test_signs_survive_every_usual_encoding(encoding, copies):
    assert decode((MEASURES * copies).encode(encoding)) == MEASURES * copies


@pytest.mark.parametrize("text", ["−1.2±0.3; −0.4±0.1; −7±2", "β₂ ≥ 5×10⁻³ (±)", "±"])
def test_utf_8_that_is_mostly_signs_stays_utf_8(text):
    assert decode(text.encode()) == text


def test_a_declared_code_page_counts_only_where_the_bytes_are_not_utf_8():
    text = '<?xml version="1.0" encoding="ISO-8859-2"?><p>Moss from Łódź</p>'
    assert decode(text.encode("iso-8859-2")) == decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_plain_letters_in_unmarked_utf_16_are_not_taken_for_utf_8(encoding):
    assert decode("Moss grows on walls.".encode(encoding)) == "Moss grows on walls."


def test_one_stray_zero_does_not_make_a_file_utf_16():
    assert decode(b"<?x\0l moss grows on walls \xb1").endswith("moss grows on walls ±")


def test_bytes_that_no_encoding_explains_are_refused():
    with pytest.raises(Unreadable, match="save text as UTF-8"):
        decode(b"moss \x81\x8d grows")
