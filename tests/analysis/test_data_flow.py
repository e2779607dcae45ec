"""The data-flow analyses agree with what random programs do on a device."""

import random
from itertools import count

import numpy as np
import pyopencl as cl
import pytest

from clport.analysis.memory import find_memory_accesses, resolve_parameter_objects
from clport.analysis.reaching_definitions import compute_reaching_definitions
from clport.analysis.uniformity import compute_conservative_uniformity
from clport.analysis.usage import is_address_taken
from clport.model.options import Options
from clport.syntax import tree
from clport.targets import resolve_target
from clport.translation import analyze_source
from tests.support.drivers import parametrize_drivers

WORK_ITEM_COUNT, MAX_SITES, PROGRAM_COUNT = 8, 64, 24
# A value's upper bits identify its definition. `log_use` records these, its call count and a hash of the
# values.
HELPER_FUNCTIONS = f"""
void log_use(global ulong *log, int site, int value) {{
    log += 3 * (get_global_id(0) * {MAX_SITES} + site);
    log[0] |= 1UL << (value >> 3), log[1]++, log[2] = 31 * log[2] + value;
}}
int pick(int v) {{ if (v & 1) return 2; return 5; }}
"""


class KernelGenerator:
    """Generates random kernels whose uses of variables are logged on the device."""

    def __init__(self, seed):
        self.random, self.definitions, self.sites = random.Random(seed), count(3), count()

    def generate_kernel(self, name):
        body = " ".join(self.generate_statement(3, ()) for _ in range(3))
        head = "int a = 0 * 8, b = 1 * 8, c = 2 * 8, id = get_global_id(0), again = 1;"
        end = f"end: {self.generate_use()} if (again--) goto start;"
        return f"kernel void {name}(global ulong *log, int n) {{ {head} start: {body} {end} }}"

    def generate_value(self):
        return self.random.choice(["a", "b", "c", "n", "n", "id", "pick(a)", "a + n"])

    def generate_condition(self):
        simple = f"({self.generate_value()}) & {self.random.choice([1, 2, 5])}"
        operator = self.random.choice(["", "", "&&", "||"])
        return f"({simple}) {operator} ({self.generate_definition()}) & 1" if operator else simple

    def generate_definition(self):
        variable, number = self.random.choice("abc"), next(self.definitions) % 64
        return f"{variable} = {number} * 8 + (({self.generate_value()}) & 7)"

    def generate_use(self):
        return f"log_use(log, {next(self.sites)}, {self.random.choice('abc')});"

    def generate_statement(self, depth, jumps):
        def generate_block(*extra_jumps):
            return (
                "{"
                + " ".join(self.generate_statement(depth - 1, (*jumps, *extra_jumps)) for _ in range(2))
                + "}"
            )

        loop = ("break", "continue")
        simple = [
            self.generate_use,
            lambda: f"{self.generate_definition()}; {self.generate_use()}",
            lambda: (
                f"if ({self.generate_condition()}) {self.random.choice(['return', 'goto end', *jumps * 3])};"
            ),
        ]
        nested = [
            lambda: f"if ({self.generate_condition()}) {generate_block()} else {self.generate_use()}",
            lambda: f"for (int i = 0; i < (({self.generate_value()}) & 3); i++) {generate_block(*loop)}",
            lambda: f"do {generate_block(*loop)} while (0);",
            lambda: (
                f"switch (({self.generate_value()}) & 3) {{ case 0: {self.generate_use()} "
                f"case 1: {generate_block('break')} }}"
            ),
        ]
        return self.random.choice(simple + nested * 2 if depth else simple)()


def analyze_for_full_target(source):
    return analyze_source(source, Options(resolve_target(["full"])))


def get_definition_number(definition):
    value = definition.initializer if isinstance(definition, tree.InitDeclarator) else definition.value.left
    return int(value.left.text)


@parametrize_drivers("pocl")
def test_execution_agrees_with_reaching_definitions_and_uniformity(queue):
    source = HELPER_FUNCTIONS + "\n".join(
        KernelGenerator(seed).generate_kernel(f"k{seed}") for seed in range(PROGRAM_COUNT)
    )
    analysis, program = (
        analyze_for_full_target(source),
        cl.Program(queue.context, source).build("-cl-opt-disable -w"),
    )
    uniformity, uniform_use_count = compute_conservative_uniformity(analysis), 0
    for kernel in analysis.kernels:
        launch = cl.Kernel(program, kernel.name)
        for n in (1, 2, 7):
            log = np.zeros((WORK_ITEM_COUNT, MAX_SITES, 3), np.uint64)
            buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=log)
            launch(queue, (WORK_ITEM_COUNT,), (1,), buffer, np.int32(n))
            cl.enqueue_copy(queue, log, buffer)
            for call in (call for call in kernel.calls if analysis.callees[call].name == "log_use"):
                _, site, use = call.arguments
                definition_masks, execution_counts, values = log[:, analysis.evaluate_scalar(site)].T
                reaching = {
                    get_definition_number(definition)
                    for definition in compute_reaching_definitions(analysis, kernel).definitions_by_use.get(
                        use, ()
                    )
                }
                assert (
                    int(np.bitwise_or.reduce(definition_masks)) & ~sum(1 << number for number in reaching)
                    == 0
                )
                if not uniformity.find_divergent_condition(call):
                    assert len(set(execution_counts)) == 1
                    assert uniformity.is_varying(use) or len(set(values)) == 1
                    uniform_use_count += not uniformity.is_varying(use)
    assert uniform_use_count > 3 * PROGRAM_COUNT


def test_a_definition_kills_earlier_definitions():
    analysis = analyze_for_full_target("""kernel void k(global int *x, int n) {
        int v = 1;
        if (n) v = 2;
        else { v = 3; return; }
        do { x[0] = v; v = 4; } while (0);
        x[1] = v;
    }""")
    reaching = compute_reaching_definitions(analysis, analysis.kernels[0]).definitions_by_use
    lines = [
        [analysis.get_location(definition).line for definition in definitions]
        for use, definitions in reaching.items()
        if use.name == "v"
    ]
    assert lines == [[3], [5]]


@pytest.mark.parametrize(
    ("use", "is_taken"),
    [
        ("f(&s.n)", True),
        ("f((s).row)", True),
        ("f(&(s.row[1]))", True),
        ("f(&s.p[1])", False),
        ("s.row[0] & s.n", False),
        ("sizeof s.row", False),
    ],
)
def test_taking_the_address_of_a_subobject_counts_for_the_variable(use, is_taken):
    analysis = analyze_for_full_target(
        f"void f(int *p); void g() {{ struct {{ int n, row[2], *p; }} s; {use}; }}"
    )
    assert is_address_taken(analysis, analysis.variables[-1]) is is_taken


def test_a_store_is_traced_to_the_buffers_that_it_may_write():
    analysis = analyze_for_full_target("""
        void put(global int *to, global int **any) { global int *p = &to[1]; *p++ = 1; **any = 1; }
        kernel void k(global int *a, global int *b, global int *c) { put(*c ? a : b + *c, 0); }""")
    stores = [
        access for access in find_memory_accesses(analysis, analysis.functions[0]) if access.space == "global"
    ]
    known, unknown = (resolve_parameter_objects(analysis, access.objects) for access in stores)
    assert ({variable.name for variable in known}, unknown) == ({"a", "b"}, None)
