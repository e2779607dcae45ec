"""Defines launches that exceed a limit, with their expected results. Every launcher runs all of them."""

from typing import NamedTuple

import numpy as np

SOURCE = """
global int *record(global int *rows) {
    global int *row = rows + 24 * get_global_linear_id();
    for (uint d = 0; d < 3; d++) {
        row[d] = get_global_id(d);
        row[3 + d] = get_local_id(d);
        row[6 + d] = get_group_id(d);
        row[9 + d] = get_local_size(d);
        row[12 + d] = get_enqueued_local_size(d);
        row[15 + d] = get_num_groups(d);
        row[18 + d] = get_global_size(d) + 100000 * get_global_offset(d);
    }
    row[21] = get_work_dim();
    row[22] = get_local_linear_id();
    return row;
}

kernel void independent(global int *rows) { record(rows)[23] = 0; }

kernel void cooperative(global int *rows) {
    local int count;
    if (get_local_linear_id() == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    record(rows)[23] = count;
}

kernel __attribute__((reqd_work_group_size(8192, 1, 1)))
void declared(global int *rows) { record(rows)[23] = 0; }

kernel void global_ids_only(global int *rows) { rows[24 * (get_global_id(0) - 3)] = get_global_id(0); }

typedef struct { uint y[768]; } Curve;
constant int table[20000] = {5, 6, 7, [19999] = 8};

kernel void large(Curve first, uchar step, Curve second, global int *rows) {
    size_t i = get_global_id(0);
    rows[24 * i] = first.y[i] + second.y[767] * step + table[(i + 19999) % 20000] + 100 * get_group_id(0);
}
"""
TARGET = ["apple-m1", "cl1.2"]
CL2_OPTION = "-cl-std=CL2.0"


class Scenario(NamedTuple):
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    offset: tuple[int, ...] | None = None
    options: str = CL2_OPTION
    error_pattern: str = ""
    """A regular expression for the error message, or "" if the launch must succeed."""

    def make_initial_rows(self):
        """Return rows of -1, with extra rows after the last work-item's that reveal a write out of range."""
        return np.full((np.prod(self.global_size) + 8, 24), -1, np.int32)

    def compute_expected_rows(self):
        rows, index = self.make_initial_rows(), np.arange(self.global_size[0])
        if self.kernel == "global_ids_only":
            rows[:-8, 0] = index + 3
        elif self.kernel == "large":
            table = np.array([8, 5, 6, 7] + [0] * (len(index) - 4))
            rows[:-8, 0] = index**2 + 767**2 * 3 + table + 100 * (index // self.local_size[0])
        else:
            local_size = self.local_size or (8192,)
            rows[:-8] = compute_expected_ids(
                self.global_size, local_size, self.offset, is_cooperative=self.kernel == "cooperative"
            )
        return rows


SCENARIOS = {
    "a smaller last group": Scenario("independent", (21,), (8,)),
    "a smaller last group with barriers": Scenario("cooperative", (21,), (8,)),
    "less than one group": Scenario("cooperative", (5,), (8,)),
    "eight sizes of group": Scenario("independent", (7, 5, 3), (4, 2, 2), (9, 0, 300)),
    "eight sizes with barriers": Scenario("cooperative", (7, 5, 3), (4, 2, 2), (9, 0, 300)),
    "only global ids": Scenario("global_ids_only", (21,), (8,), (3,)),
    "too large": Scenario("independent", (30000,), (10000,), options=""),
    "too large and not uniform": Scenario("independent", (250, 110, 2), (100, 50, 2)),
    "declared too large": Scenario("declared", (16384,), None, options=""),
    "large arguments and a table": Scenario("large", (16,), (8,), options=""),
    "large arguments in two parts": Scenario("large", (21,), (8,)),
    "not as declared": Scenario("declared", (16384,), (64,), error_pattern="INVALID_WORK_GROUP_SIZE"),
    "too large to share": Scenario(
        "cooperative", (10000,), (10000,), error_pattern=r"10000.* (allows|at most) \d+"
    ),
    "not uniform in 1.2": Scenario(
        "independent", (21,), (8,), options="", error_pattern="INVALID_WORK_GROUP_SIZE"
    ),
    "uniform by build option": Scenario(
        "independent",
        (21,),
        (8,),
        options=f"{CL2_OPTION} -cl-uniform-work-group-size",
        error_pattern="INVALID_WORK_GROUP_SIZE",
    ),
}


def compute_expected_ids(global_size, group, offset, *, is_cooperative):
    """Return one row of ids and sizes for each work-item, in the order of their linear ids."""
    dimensions = len(global_size)
    global_size, group = (np.array([*size, 1, 1][:3]) for size in (global_size, group))
    offset = np.array([*(offset or ()), 0, 0, 0][:3])
    index = np.indices(global_size[::-1]).reshape(3, -1)[::-1].T
    group_id, local_id = np.divmod(index, group)
    local_size = np.minimum(group, global_size - group_id * group)
    linear = (local_id[:, 2] * local_size[:, 1] + local_id[:, 1]) * local_size[:, 0] + local_id[:, 0]
    shared = np.tile(
        [*group, *-(-global_size // group), *(global_size + 100000 * offset), dimensions], (len(index), 1)
    )
    count = local_size.prod(axis=1) * is_cooperative
    return np.column_stack([index + offset, local_id, group_id, local_size, shared, linear, count])
