"""Gems and wheels that are built on the spot, in folders that Bundler, pip and uv take for registries."""

import json
import subprocess
import zipfile

_BUILD_GEMS = """
require "rubygems/package"; require "json"; require "zlib"; require "fileutils"; require "tmpdir"
registry = ARGV[0]
FileUtils.mkdir_p(%W[#{registry}/gems #{registry}/quick/Marshal.4.8])
index = JSON.parse(ARGV[1]).map do |name, version, needs|
  spec = Gem::Specification.new(name, version) { |s| s.summary = s.author = name; s.files = ["lib/#{name}.rb"] }
  needs.each { |other, requirement| spec.add_dependency(other, requirement) }
  Dir.mktmpdir do |folder|
    Dir.chdir(folder) do
      Dir.mkdir("lib")
      File.write("lib/#{name}.rb", needs.keys.map { "require '#{_1}'\\n" }.join + "#{name.upcase} = '#{version}'")
      Gem::Package.build(spec, true, false, "#{registry}/gems/#{spec.file_name}")
    end
  end
  File.binwrite("#{registry}/quick/Marshal.4.8/#{spec.full_name}.gemspec.rz", Zlib.deflate(Marshal.dump(spec)))
  [name, spec.version, "ruby"]
end
{ "specs" => index, "latest_specs" => index, "prerelease_specs" => [] }.each do |file, specs|
  File.binwrite("#{registry}/#{file}.4.8.gz", Zlib.gzip(Marshal.dump(specs)))
end
"""


def build_gems(ruby, folder, libraries):
    """Each library is a name, a version and what it needs. The gem `a` defines the constant A, as its version."""
    subprocess.run([ruby, "-e", _BUILD_GEMS, folder, json.dumps(libraries)], check=True, capture_output=True)


def build_wheels(folder, libraries):
    """The package `a` has VERSION."""
    for name, version, needs in libraries:
        info = f"{name}-{version}.dist-info"
        requires = "".join(f"Requires-Dist: {other}{requirement}\n" for other, requirement in needs.items())
        files = {
            f"{name}.py": "".join(f"import {other}\n" for other in needs) + f"VERSION = '{version}'\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
