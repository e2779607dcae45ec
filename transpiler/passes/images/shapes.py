"""Describes the shapes of images and their coordinate types."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ImageShape:
    """The dimensions and kind of an image type, such as "2d_array"."""

    name: str
    """The name of the type without `image` and `_t`, as the plan stores it."""

    @property
    def axis_count(self) -> int:
        """The number of axes that a sampler applies to, which excludes an array's layer."""
        return int(self.name[0])

    @property
    def is_array(self) -> bool:
        return "array" in self.name

    @property
    def is_depth(self) -> bool:
        return "depth" in self.name

    @property
    def is_multisampled(self) -> bool:
        return "msaa" in self.name

    @property
    def coordinate_width(self) -> int:
        """The number of components in the coordinate type."""
        component_count = self.axis_count + self.is_array
        return 4 if component_count == 3 else component_count

    def get_coordinate_type(self, element_type: str) -> str:
        """Return the name of the coordinate type with elements of `element_type`, such as "int2"."""
        return element_type if self.coordinate_width == 1 else f"{element_type}{self.coordinate_width}"
