"""The Meson recipe."""

from tests.support import hosts


def test_the_sample_runs_and_follows_its_kernels_header(copy_project, queue):
    source = copy_project("meson", "my $project #1")
    build, environment = source / "build", hosts.find_device(queue).get_environment()
    hosts.run_command(hosts.find_program("meson"), "setup", build, source, "--werror")
    hosts.run_command("ninja", "-C", build)
    assert hosts.run_command(build / "mirror", environment=environment) == "255 60 40 20\n"
    assert "no work to do" in hosts.run_command("ninja", "-C", build)
    (source / "kernels/gain.h").write_text("#define GAIN 3\n")
    hosts.run_command("ninja", "-C", build)
    assert hosts.run_command(build / "mirror", environment=environment) == "255 90 60 30\n"
    assert "no work to do" in hosts.run_command("ninja", "-C", build)
