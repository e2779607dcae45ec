"""The advertised image formats agree with the reference model of the specification."""

from clport.model.image_formats import ADVERTISED_FORMATS
from clport.verification.model import FORMATS


def test_advertised_formats_are_distinct_and_valid():
    valid_formats = {(image_format.order_code, image_format.type_code) for image_format in FORMATS}
    assert len(set(ADVERTISED_FORMATS)) == len(ADVERTISED_FORMATS) == 92
    assert set(ADVERTISED_FORMATS) <= valid_formats
