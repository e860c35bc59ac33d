"""The managed Ruby gains the gems that Kward's own gem brings."""

import subprocess

import pytest

from support.rubies import copy_as_released

PUBLISH = """
    require "rubygems/package"
    require "fileutils"
    File.write("tty-screen.rb", "module TTY; module Screen; def self.width = 77; end; end")
    spec = Gem::Specification.new("tty-screen", "1") { |s| s.summary = "s"; s.authors = ["a"]; s.files = ["tty-screen.rb"]; s.require_paths = ["."] }
    FileUtils.mkdir_p(%w[gems quick/Marshal.4.8])
    Gem::Package.build(spec, true, false, "gems/tty-screen-1.gem")
    File.binwrite("quick/Marshal.4.8/tty-screen-1.gemspec.rz", Gem.deflate(Marshal.dump(spec)))
    { specs: [[spec.name, spec.version, "ruby"]], latest_specs: [[spec.name, spec.version, "ruby"]], prerelease_specs: [] }.each do |name, list|
      File.binwrite("#{name}.4.8.gz", Gem::Util.gzip(Marshal.dump(list)))
    end
"""


@pytest.fixture
def prefix(real_managed, world, monkeypatch):
    """A managed Ruby as the first release left it, whose only source of gems is the world's folder `source`."""
    prefix = world.root / "cache/kward-host/ruby"
    copy_as_released(real_managed, prefix)
    (world.root / "source").mkdir()
    world.write(world.home / ".gemrc", f":sources:\n- file://{world.root}/source/\n")
    monkeypatch.setenv("KWARD_HOST_RUBY", "managed")
    monkeypatch.delenv("KWARD_HOST_CODEC", raising=False)
    return prefix


async def run(world):
    async with world.session() as session:
        return (await session.run_command("x")).message


async def test_it_gains_webrick_by_itself_even_with_another_rubys_gem_variables(world, prefix, monkeypatch):
    for name in ("GEM_HOME", "GEM_PATH"):
        monkeypatch.setenv(name, str(world.root / "other"))
    world.ruby('p.command("x") { [WEBrick::HTTPServer, Logger, Object.const_source_location(:WEBrick)[0]].join(" ") }')
    assert (await run(world)).startswith(f"WEBrick::HTTPServer Logger {prefix}/") and not world.diagnostics


async def test_another_of_kwards_gems_is_fetched_once_for_a_plugin_that_uses_it(world, prefix):
    subprocess.run([prefix / "bin/ruby", "-e", PUBLISH], cwd=world.root / "source", check=True, capture_output=True)
    world.ruby('# require "nokogiri"\np.command("x") { require "tty-screen"; TTY::Screen.width }')
    assert [await run(world), await run(world)] == ["77", "77"]
    [notice] = world.diagnostics
    assert notice.level == "notice" and "tty-screen" in notice.message


async def test_a_gem_that_cannot_be_had_is_reported_and_not_tried_at_every_start(world, prefix):
    world.ruby('p.command("x") { "runs" }\np.command("y") { require "tty-screen" }')
    assert [await run(world), await run(world)] == ["runs", "runs"]
    assert [each.level for each in world.diagnostics] == ["notice", "warning", "warning"]
    assert "lacks the gem tty-screen" in world.diagnostics[-1].message
