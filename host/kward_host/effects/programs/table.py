"""The table of programs: which options take a value, and what each word is for. `row.Row` explains the form.

A key lists the programs that share a row, between commas. `git push` is a subcommand, `git push|fetch` two of them, and
`git *` any other. The rows follow the programs' manuals, GNU's and BSD's at once.
`plain_options` adds the options that need no role.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any

from kward_host.effects.programs import apple, files, outputs, package_scripts, remote, runners, tasks
from kward_host.effects.programs.find import fd, find
from kward_host.effects.programs.inline import interpreter
from kward_host.effects.programs.plain_options import PLAIN_OPTIONS
from kward_host.effects.programs.powershell import powershell
from kward_host.effects.programs.roles import existing_in_options
from kward_host.effects.programs.row import ALWAYS, Row

NO_ROW = Row(
    "--exclude --exclude-dir --extend-exclude --ignore --ignore-pattern --env-file=use existing...",
    also=existing_in_options,
)

_BACKUP = "-S|--suffix [-S] -t|--target-directory=folder"
_CONTEXT = "-A|--after-context -B|--before-context -C|--context -m|--max-count"
_PATTERNS = "-e|--regexp -f|--file=consult"
_GREP = f"""{_CONTEXT} {_PATTERNS} -d|--directories -D|--devices --include=glob --exclude --exclude-dir --exclude-from
    --label"""
_WITH_PATTERN = {"-e|--regexp|-f|--file": "read..."}
_GIT_LOG = """-n|--max-count -S -G -L=revision --author --committer --grep --since|--after --until|--before --skip
    --diff-filter --output=write"""
_GIT_MESSAGE = "-m|--message -F|--file=consult"
_NODE_PACKAGES = """--registry --tag --access --otp --loglevel --cache --userconfig=use --scope --reporter --auth-type
    --proxy --https-proxy --network-timeout --prefix|-C|--dir|--cwd=cd
    [-sgydDErq|--silent|--quiet|--verbose|--global|--yes|--force|--json|--recursive|--parallel|--stream|--if-present]
    [--workspaces|--ws|--offline|--ignore-scripts|--frozen-lockfile|--dry-run|--bun|--watch]"""
_UV = """--directory=cd --project -p|--python --cache-dir --config-file=use --color --index --default-index
    -i|--index-url --extra-index-url --extra --group --only-group --no-group --package --with|-w --with-editable
    --with-requirements=read --env-file=use --from --token -u|--username --password --publish-url --link-mode
    --prerelease --resolution [-qvnU|--quiet|--verbose|--frozen|--locked|--offline|--isolated|--active|--dev|--script]
    [--all-extras|--all-groups|--all-packages|--refresh]"""
_CONTAINER = """-v|--volume|--mount=mount --env-file=use -e|--env -p|--publish -w|--workdir -u|--user --name
    --network|--net --entrypoint --platform -l|--label -m|--memory --cpus --gpus --restart -h|--hostname --add-host
    --device --cap-add --cap-drop --tmpfs --shm-size --ulimit --security-opt --pull --log-driver --volumes-from --index
    --detach-keys [-ditTP|--rm|--detach|--interactive|--tty|--privileged|--init|--read-only|--build|--service-ports]
    rest"""
_SSH = "-i=use -F=use -o -c -J -l -S [-46ACqv]"
_HELP = "-h|--help"
_DRY = "-n|--dry-run"
_RAKE = "-f|--rakefile=read -C|--directory=cd -I|--libdir -r|--require -R|--rakelibdir -e|--execute -E -p -j|--jobs?"
_COMPRESSOR = Row(
    "-S|--suffix -T|--threads -o=write edit...",
    when={"-c|--stdout|-k|--keep|-l|--list|-t|--test": "read..."},
    recursive="-r|--recursive",
)


def _git(usage: str = "text...", **fields: Any) -> Row:
    """One of Git's own subcommands."""
    return Row(usage, **{"help": _HELP, "abbreviates": True, **fields})


def _tool(dry: str = "", **fields: Any) -> Row:
    """A program of which we know little more than its name, that it has subcommands, and its dry run."""
    return replace(NO_ROW, **{"dry": dry, "help": _HELP, "has_subcommands": True, **fields})


def _npm(usage: str = "text...", **fields: Any) -> Row:
    """npm, pnpm and their subcommands."""
    return Row(usage, **{"help": _HELP, "abbreviates": True, "spells_booleans": True, **fields})


_ROWS: dict[str, Row | str] = {
    # ---- Programs that read no file's content.
    """dir, vdir, exa, eza, lsd, tree, stat, file, du, df, test, [, which, whereis, type, hash, man, tldr, help, info,
    whatis, apropos, sleep, wait, kill, pkill, killall, pgrep, ps, id, whoami, uname, hostname, printenv, seq, expr, tr,
    yes, alias, unalias, umask, ulimit, jobs, disown, lsof, fuser, getfacl, lsattr, namei, locate, mdfind, tput, clear,
    history, logger, notify-send, ping, dig, nslookup, host, compgen, eval, cd,
        pushd, popd, export, local,
    declare, typeset, readonly, unset, set, shift, shopt, let, getopts, exit, mapfile, readarray, read""": "text...",
    "true, false, :, trap, break, continue, return": Row("text...", also=outputs.silence),
    "ls": Row("text...", also=outputs.listing),
    "echo": Row("rest", also=outputs.echo),
    "printf": Row("-v rest", also=outputs.printf),
    "pwd": Row("text...", also=outputs.working_directory),
    "dirname": Row("text...", also=outputs.folder_name),
    "basename": Row("-s|--suffix text...", also=outputs.base_name),
    "realpath, readlink": Row("--relative-to --relative-base text...", also=outputs.real_path),
    "mktemp": Row("-p --tmpdir? --suffix text...", also=outputs.make_temporary),
    "date": "-d|--date -f|--file=read -r|--reference -s|--set text...",
    "find": Row("text...", bundles=False, also=find),
    "fd, fdfind": Row(
        """-e|--extension -t|--type -E|--exclude -d|--max-depth --min-depth -S|--size --changed-within --changed-before
        -j|--threads -c|--color --base-directory=cd -x|--exec|-X|--exec-batch=rest text...""",
        also=fd,
    ),
    # ---- Programs that read files.
    "cat": Row("read...", also=outputs.cat),
    """tac, rev, less, more, most, zcat, bzcat, xzcat, zstdcat, zless, wc, sum, cksum, md5, md5sum, sha1sum, sha224sum,
    sha256sum, sha384sum, sha512sum, b2sum, comm, view, base32, pygmentize, glow""": "read...",
    "source, .": Row("read text...", permutes=False, also=runners.source),
    "head, tail": Row("-n|--lines -c|--bytes -s|--sleep-interval --pid read...", also=outputs.some_lines),
    "sort": Row(
        "-k|--key -t|--field-separator -S|--buffer-size -T|--temporary-directory -o|--output=write --parallel read...",
        also=outputs.some_lines,
    ),
    "uniq": Row("-f|--skip-fields -s|--skip-chars -w|--check-chars read write", also=outputs.some_lines),
    "base64": Row("-w|--wrap -b|--break --input=read -o|--output=write read...", also=outputs.decode_base64),
    "bat, batcat": "-l|--language -r|--line-range -H|--highlight-line --style --theme --paging --color read...",
    "cut": "-b|--bytes -c|--characters -d|--delimiter -f|--fields --output-delimiter read...",
    "paste": "-d|--delimiters read...",
    "join": "-a -e -j -o -t -v -1 -2 read...",
    "nl": "-b -d -f -h -i -l -n -s -v -w read...",
    "fold, fmt, pr, expand, unexpand": "-w|--width read...",
    "column": "-c -s|--separator -o|--output-separator -N|--table-columns read...",
    "od": "-A -j -N -S -t read...",
    "hexdump, hd": "-e -f=read -n -s read...",
    "xxd": "-c -g -l -o -s read write",
    "strings": "-n|--bytes -t|--radix -e|--encoding read...",
    "shasum": "-a|--algorithm read...",
    "shuf": Row("-n|--head-count -i|--input-range -o|--output=write read", when={"-e|--echo": "text..."}),
    "iconv": "-f|--from-code -t|--to-code -o|--output=write read...",
    "split": "-a -b|--bytes -C -l|--lines -n|--number -t -p --filter=script read text...",
    "csplit": "-b -n read text...",
    "cmp": "-i|--ignore-initial -n|--bytes read read",
    "diff, diff3, sdiff, colordiff, delta": Row(
        "-C -U -F -I|--ignore-matching-lines -L|--label -x|--exclude -X|--exclude-from -W|--width "
        "--from-file|--to-file=read read...",
        recursive="-r|--recursive",
    ),
    "jq, gojq, jaq": Row(
        "--arg|--argjson=text,text --slurpfile|--rawfile=text,read --indent -L text read...",
        when={"-f|--from-file": "read...", "--args|--jsonargs": "text..."},
    ),
    "yq": Row(
        "-o|--output-format -p|--input-format -I|--indent text existing...", when={"-i|--inplace": "text edit..."}
    ),
    "yq e|eval|ea|eval-all": Row("text read...", when={"-i|--inplace": "text edit..."}),
    # ---- Searches.
    "grep, egrep, fgrep, zgrep, ugrep": Row(
        f"{_GREP} text read...",
        when=_WITH_PATTERN,
        recursive="-r|-R|--recursive|--dereference-recursive",
        also=files.search,
    ),
    "rg": Row(
        f"""{_CONTEXT} {_PATTERNS} -g|--glob|--iglob=glob -t|--type -T|--type-not --type-add -r|--replace -j|--threads
        -E|--encoding -M|--max-columns -d|--max-depth --max-filesize --color --colors --sort|--sortr --ignore-file
        --engine --pre --pre-glob --path-separator --context-separator text read...""",
        when={"--files": "-g|--glob|--iglob text...", **_WITH_PATTERN},
        recursive=ALWAYS,
        also=files.search,
    ),
    "ag, ack": Row(
        "-m|--max-count -G|--file-search-regex -g --ignore --ignore-dir --depth -A -B -C text read...",
        recursive=ALWAYS,
        also=files.search,
    ),
    # ---- Programs that change files.
    "sed": Row(
        "-e|--expression=code -f|--file=consult -l|--line-length [-la] -i|-I|--in-place? code read...",
        when={
            "-i|-I|--in-place -e|--expression|-f|--file": "edit...",
            "-i|-I|--in-place": "code edit...",
            "-e|--expression|-f|--file": "read...",
        },
        detached_suffix=True,
        also=files.sed,
    ),
    "awk, gawk, mawk, nawk": Row(
        "-F|--field-separator -v|--assign -f|--file=consult -e|--source=code -i|--include code read...",
        when={"-f|--file|-e|--source": "read..."},
        permutes=False,
        also=files.awk,
    ),
    "sd": Row("-f|--flags -n|--max-replacements text text edit...", when={"-p|--preview": "text text read..."}),
    "tee": Row("write...", also=outputs.tee),
    "sponge, mkfifo": "write...",
    "touch": "-A [-h] -d|--date -t -r|--reference keep...",
    "truncate": "-s|--size -r|--reference write...",
    "fallocate": "-l|--length -o|--offset write...",
    "mkdir": "-m|--mode keep...",
    "dd": Row("text...", also=files.dd),
    "chmod, chown, chgrp, chattr, chflags": Row(
        "--reference text...", recursive="-R|--recursive", also=files.permissions
    ),
    "setfacl": Row("-m|--modify -x|--remove write...", recursive="-R|--recursive"),
    "vi, vim, nvim, ex, ed, nano, pico, emacs, micro, hx, sudoedit": Row("-c|--cmd -u -S edit...", plus_options=True),
    "prettier": Row("--config=read --ignore-path=read existing...", when={"-w|--write": "edit..."}),
    "dasel put|delete": "-f|--file=edit -v|--value -t|--type text...",
    "sqlite3": Row("-cmd=code -init=read -separator existing code...", bundles=False, also=runners.sqlite),
    "dos2unix, unix2dos": "edit...",
    "patch": Row(
        "-p|--strip -i|--input=read -o|--output=write -d|--directory=cd -r -F -z -B edit read",
        dry="--dry-run",
        also=files.apply_diff,
    ),
    "apply_patch, applypatch": Row("rest", also=files.apply_patch),
    "cp": Row(
        f"{_BACKUP} read... target",
        when={"-t|--target-directory": "read..."},
        recursive="-r|-R|-a|--recursive|--archive",
    ),
    "mv": Row(f"{_BACKUP} move... target", when={"-t|--target-directory": "move..."}, recursive=ALWAYS),
    "ln, link": Row(f"{_BACKUP} link... target", when={"-t|--target-directory": "link..."}),
    "install": Row(
        f"{_BACKUP} -m|--mode -o|--owner -g|--group -B -f -h -l -M -N read... target",
        when={"-d|--directory": "write...", "-t|--target-directory": "read..."},
    ),
    "rename": Row("text move...", dry="-n|--no-act|--nono"),
    "rsync": Row(
        """-e|--rsh --exclude --include --exclude-from --include-from --files-from -f|--filter --chmod --chown --port
        --bwlimit --timeout --link-dest --backup-dir --suffix --max-size --min-size --rsync-path --log-file=write
        --password-file=use -T|--temp-dir --max-delete --info --debug --out-format --partial-dir --compare-dest
        --copy-dest -M|--remote-option -B|--block-size [-vzhPulptgoDHAXSxcLkKRWqimbE|--verbose|--compress|--progress]
        [--partial|--stats|--checksum|--update|--human-readable|--itemize-changes] send... receive""",
        when={
            "--delete|--del|--delete-before|--delete-during|--delete-delay|--delete-after|--delete-excluded": (
                "send... mirror"
            ),
            "--remove-source-files": "move... receive",
        },
        recursive="-r|-a|--recursive|--archive",
        dry="-n|--dry-run|--list-only",
        also=files.remote_shell,
    ),
    # ---- Programs that delete.
    "rm": Row("delete...", recursive="-r|-R|--recursive"),
    "rmdir, unlink": "delete...",
    "shred": Row("-n|--iterations -s|--size --random-source write...", when={"-u|--remove": "delete..."}),
    "srm, wipe": Row("delete...", recursive="-r|-R|--recursive"),
    "rimraf, del-cli, del, premove": Row("delete...", recursive=ALWAYS, dry="--dry-run"),
    "trash, trash-cli, trash-put, gio trash": "move...",
    "cmake": Row("-E=command -P|-C=read -D -S -B -G existing...", bundles=False),
    # These two are commands of `cmake -E`.
    "remove_directory": Row("delete...", recursive=ALWAYS),
    "copy_directory": Row("read... write", recursive=ALWAYS),
    "rclone purge|delete": Row("--include --exclude --min-age purge", recursive=ALWAYS, dry="-n|--dry-run"),
    # ---- Archives.
    "tar, bsdtar": Row(
        """-f|--file=read -C|--directory=cd -T|--files-from=read -X|--exclude-from --exclude -I|--use-compress-program
        -b --strip-components --transform --owner --group --mode --mtime --format --include --options --uid --gid
        --uname --gname -H -L [-HL] --add-file=read -g|--listed-incremental=edit --index-file=write
        --to-command|-F|--info-script=script text...""",
        when={
            "--remove-files": "-f|--file=write move...",
            "-c|--create|-r|--append|-u|--update": "-f|--file=write read...",
            "-O|--to-stdout": "read...",
            "-x|--extract|--get": "write...",
        },
        recursive=ALWAYS,
        bare_options=True,
        also=files.extract,
    ),
    "zip": Row(
        "-b -n -t -P|--password -x|--exclude|-i|--include=text... [-qjyuDX] write read...",
        when={"-m|--move": "write move...", "-d|--delete": "write text..."},
        recursive="-r|--recurse-paths",
    ),
    "unzip": Row(
        "-d=write -P -x=text... [-oqnjuf] read write...", when={"-l|-t|-v|-Z": "read text...", "-p|-c": "read..."}
    ),
    "gzip, gunzip, bzip2, bunzip2, xz, unxz, zstd, unzstd, lz4": _COMPRESSOR,
    # ---- Apple's tools.
    "ditto": Row("--arch --bom=consult --zlibCompressionLevel [-vVXxckz] read... write", recursive=ALWAYS),
    "CpMac": Row("[-p] read... target", recursive="-r"),
    "MvMac": Row("move... target", recursive=ALWAYS),
    "plutil": Row(
        """-convert|-create|-remove|-type|-expect|-e -insert|-replace -extract=text,text -o=write
        -bool|-integer|-float|-string|-date|-data|-xml|-json read...""",
        help="-help",
        bundles=False,
        also=apple.plutil,
    ),
    "PlistBuddy": Row("-c read...", also=apple.plist_buddy),
    "defaults": Row("-host [-currentHost] text...", bundles=False),
    "defaults read|write|delete|rename": Row("text...", bundles=False, also=apple.defaults),
    "defaults import": Row("text read", also=apple.defaults),
    "defaults export": Row("text write", also=apple.defaults),
    "xattr": Row(
        "[-lsvx] text...", when={"-w": "text text write...", "-d": "text write...", "-c": "write..."}, recursive="-r"
    ),
    "SetFile": "-a -c -d -m -t write...",
    "mkfile": "[-nv] text write...",
    "sips": Row(
        """-s|--setProperty|-z|--resampleHeightWidth|-c|--cropToHeightWidth|-p|--padToHeightWidth=text,text -Z
        -g|--getProperty -r|--rotate -f|--flip --resampleWidth --resampleHeight -o|--out=write edit...""",
        when={"-o|--out|-g|--getProperty": "read..."},
    ),
    "textutil": Row("-convert|-cat -format -encoding -extension -output=write read...", bundles=False),
    "afconvert": "-f|--file -d|--data -b|--bitrate -c|--channels -o=write read write",
    "screencapture": "-t -T -R -D -l write...",
    "say": "-v|--voice -r|--rate -f|--input-file=read -o|--output-file=write text...",
    "codesign": Row(
        "-s|--sign -i|--identifier -o|--options --entitlements=read --keychain text...",
        when={"-s|--sign|--remove-signature": "write..."},
    ),
    "lipo": Row("-o|-output=write -thin|-extract|-remove existing...", bundles=False),
    "osacompile": "-o=write -e -l read...",
    "hdiutil create": Row("-srcfolder|-srcdir=read -o=write -size -fs -volname -format -type write...", bundles=False),
    "hdiutil convert|makehybrid": Row("-o=write -format read...", bundles=False),
    "security export": "-k -t -f -P -o=write text...",
    "osascript": Row("-e=code -l -s [-i] rest", also=apple.osascript),
    "sandbox-exec": "-f=read -n -p -D command",
    "taskpolicy": "-d -g -c -t -l -p [-bBas] command",
    "lockf": "-t [-knsw] text command",
    "launchctl asuser|bsexec": "text command",
    "arch": Row("-arch -e -d [-arm64|-arm64e|-x86_64|-i386|-c] command", bundles=False),
    "xcrun": Row("--sdk|-sdk --toolchain|-toolchain [-vlnkr] command", dry="-f|--find|-find", bundles=False),
    # ---- The network, and containers.
    "curl": Row(
        """-o|--output=write -D|--dump-header=write -c|--cookie-jar=write -T|--upload-file=read -K|--config=use
        -d|--data|--data-binary|--data-ascii|--data-urlencode|--json|-F|--form|-H|--header=upload --url=url
        -b|--cookie=existing -E|--cert|--key|--cacert|--netrc-file=use --data-raw --form-string -X|--request -u|--user
        -A|--user-agent -e|--referer -m|--max-time --connect-timeout --retry --retry-delay -w|--write-out -x|--proxy
        -r|--range -C|--continue-at --resolve --output-dir --proto --limit-rate --unix-socket
        --trace|--trace-ascii|--stderr|--libcurl|--etag-save=write --url-query|--proxy-header=upload --proxy-key=use
        url...""",
        also=files.download,
    ),
    "wget": Row(
        """-O|--output-document=write -o|--output-file=write -a|--append-output=write -i|--input-file=read
        --post-file|--body-file=read --private-key|--certificate|--ca-certificate|--load-cookies=use
        -P|--directory-prefix --post-data --header
        -U|--user-agent -t|--tries -T|--timeout --user --password -e|--execute text...""",
        also=files.download,
    ),
    "http, https, xh": "-a|--auth -o|--output=write upload...",
    "ssh, mosh": Row(
        f"{_SSH} -p -b -D -E=write -e -L -R -W -m -O -B -I -P -Q -w [-afgKkMNnsTtXxYy] text rest",
        dry="-G|-V",
        also=remote.ssh,
    ),
    "adb shell": Row("[-ntTx] rest", also=remote.line),
    "lxc|incus|multipass exec": Row("text...", also=remote.pod),
    "scp, sftp": Row(f"{_SSH} -P [-3BOpT] send... receive", recursive="-r", also=files.ssh_options),
    "ssh-copy-id": "-i=use -F=use -o -p -t [-fnsx] text...",
    "ssh-keygen": Row(
        "-t -b -C -N -P -R -F -E -m -a -f=write text...", when={"-y|-l|-e|-F": "-f=use text...", "-p": "-f=edit"}
    ),
    "openssl": Row(
        """-in=read -inkey|-key|-signkey|-CAkey|-CA|-CAfile|-config|-extfile|-kfile|-sign=use
        -out|-keyout=write -subj -days
        -newkey -connect -servername -pass|-passin|-passout existing...""",
        when={"-text": "-in=read", "-pubout|-noout": "-in=use"},
        bundles=False,
    ),
    "docker, podman, nerdctl": Row(
        "-H|--host -c|--context --config -l|--log-level [-D|--debug|--tls] text...", shares_options=False
    ),
    "docker|podman|nerdctl run|create|exec, docker|podman container run|create|exec": Row(
        _CONTAINER, also=remote.container
    ),
    "docker|podman container": "text...",
    "docker|podman|nerdctl volume|system": Row("--filter text...", dry="--dry-run", help=_HELP),
    "docker|podman|nerdctl build, docker buildx": "-f|--file=read -t|--tag --build-arg --target --secret=mount text...",
    "docker|podman|nerdctl cp": Row("send receive", recursive=ALWAYS),
    "docker|podman|nerdctl compose, docker-compose, podman-compose": Row(
        "-f|--file=read --env-file=use -p|--project-name --profile --project-directory --progress --ansi text...",
        dry="--dry-run",
    ),
    "docker|podman|nerdctl compose rm, docker-compose|podman-compose rm": Row(
        "[-fsv|--force|--stop|--volumes] text...", dry="--dry-run"
    ),
    "docker|podman compose run|exec, docker-compose run|exec": Row(_CONTAINER, dry="--dry-run", also=remote.container),
    "kubectl, oc": Row(
        """-n|--namespace --context --cluster --user --kubeconfig=use -f|--filename=existing -o|--output
        -l|--selector -c|--container --from-file|--from-env-file=existing --from-literal --cert|--key=use
        [-it] text...""",
        dry="--dry-run",
        help=_HELP,
    ),
    "kubectl|oc exec|run|debug": Row("--image text...", also=remote.pod),
    "oc rsh": Row("[-T] rest", also=remote.container),
    "kubectl|oc cp": Row("send receive", recursive=ALWAYS),
    "helm": Row(
        "-n|--namespace --kube-context --kubeconfig=use -f|--values=read --set --set-file=existing text...", help=_HELP
    ),
    "helm install|upgrade|uninstall|un|delete|del|rollback": Row("text...", dry="--dry-run", help=_HELP),
    "terraform, tofu, terragrunt": Row(
        """-chdir=cd -var -var-file=use -target -replace -parallelism -lock-timeout -state -out=write
        --working-dir|--terragrunt-working-dir [--all|--non-interactive|--terragrunt-non-interactive] text...""",
        dry="-dry-run",
        help="-h|-help|--help",
        bundles=False,
        has_subcommands=True,
    ),
    "pulumi": _tool("--preview-only"),
    """cdk, cdktf, sst, serverless, sls, sam, amplify, copilot, eb, azd, doctl, hcloud, oci, linode-cli, vultr-cli, scw,
    civo, ibmcloud, openstack, fly, flyctl, heroku, vercel, netlify, railway, firebase, supabase, neon, neonctl, pscale,
    turso, kind, k3d, minikube, velero, argocd, kamal""": _tool(),
    "wrangler, eksctl, flux, kustomize, skaffold, azcopy, s5cmd, mcli": _tool("--dry-run"),
    "restic, borg, s3cmd": _tool(_DRY),
    "rclone": _tool(_DRY),
    "gsutil": Row("-h -o -i -u [-mqD] existing...", has_subcommands=True, shares_options=False),
    "gsutil rsync": Row("-x -y -a -j [-cCdeEiJpPrRuU] existing...", dry="-n"),
    "gcloud storage": _tool("--dry-run"),
    "aws": Row(
        "--profile --region --output --endpoint-url --query --color --ca-bundle=use [--debug] text...",
        dry="--dry-run|--generate-cli-skeleton",
        also=files.aws_parameters,
    ),
    "aws s3": "text...",
    "aws s3 rm": Row("--exclude --include text...", dry="--dryrun"),
    "aws s3 cp|sync|mv": Row("--exclude --include --acl send receive", recursive="--recursive", dry="--dryrun"),
    "gh, glab": """-R|--repo -t|--title -b|--body -F|--body-file|--notes-file=existing -m|--message -n|--notes -B|--base
        -H|--head -l|--label -a|--assignee -q|--jq --json --description --search text...""",
    "gh|glab api": "-F|--field=upload -f|--raw-field --input=read -X|--method -H|--header text...",
    "gh gist|release": "existing...",
    "gh secret|variable": "-f|--env-file=read text...",
    # ---- Disks.
    "wipefs": Row("-o|--offset -t|--types -O|--output text...", dry="-n|--no-act", help=_HELP),
    "mke2fs, mkfs.ext2, mkfs.ext3, mkfs.ext4": Row("-t -T -L -b -m -O -E -U -d existing...", dry="-n"),
    "mkfs.xfs, newfs, newfs_hfs, newfs_msdos": Row("existing...", dry="-N"),
    "sfdisk": Row("existing...", dry="-n|--no-act", help=_HELP),
    "sgdisk": Row("existing...", dry="-P|--pretend"),
    "lvremove, vgremove, pvremove, lvreduce, pvcreate": Row("text...", dry="-t|--test", help=_HELP),
    "zfs, zpool": Row("-o -O text...", dry="-n", has_subcommands=True),
    # ---- Git.
    "git": Row(
        """-C=cd -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix --exec-path?
        [-pP|--paginate|--bare|--literal-pathspecs] text...""",
        shares_options=False,
    ),
    "hub": Row("rest", also=runners.passes_to("git")),
    "repo forall": "-c|--command=line text...",
    "git *": Row("text...", permutes=False, also=runners.git_alias),
    "git add|stage": _git("--chmod --pathspec-from-file existing...", recursive=ALWAYS, dry=_DRY, also=files.git_add),
    "git hash-object": _git("existing...", recursive=ALWAYS),
    "git show|diff|blame|annotate|cat-file|difftool|archive": Row(
        f"{_GIT_LOG} revision...",
        when={"-p|--patch": "revision...", "--stat|--numstat|--name-only|--name-status|--quiet": "text..."},
    ),
    "git log|whatchanged": Row(f"{_GIT_LOG} text...", when={"-p|-u|--patch": "revision..."}),
    "git grep": Row(
        f"{_CONTEXT} {_PATTERNS} --max-depth text existing...", when={"-e|-f": "existing..."}, abbreviates=True
    ),
    "git commit": _git(
        f"""{_GIT_MESSAGE} -C|--reuse-message -c|--reedit-message --author --date --fixup --trailer -S? -u?
        text...""",
        dry="--dry-run",
    ),
    "git tag|notes": _git(f"{_GIT_MESSAGE} text..."),
    "git merge": _git(f"{_GIT_MESSAGE} -s|--strategy -X|--strategy-option text..."),
    "git stash": _git("-m|--message [-uakpqS|--all|--patch|--quiet|--staged|--include-untracked|--keep-index] text..."),
    "git push|send-pack": _git("-o|--push-option --repo --receive-pack|--exec [--branches] text...", dry=_DRY),
    "git clean": _git("-e|--exclude text...", dry=_DRY),
    "git prune|read-tree|worktree|reflog|remote": _git(dry=_DRY),
    "git fetch|pull": _git(dry="--dry-run"),
    "git filter-repo": _git(dry="--dry-run|--analyze"),
    "git reset|branch|gc|update-ref|checkout-index|filter-branch": _git(),
    "git checkout": _git("-U|--unified --inter-hunk-context text...", also=files.git_checkout),
    "git switch": _git(),
    "git restore": _git(
        "-U|--unified --inter-hunk-context write...",
        when={"-W|--worktree": "write...", "-S|--staged": "text..."},
        recursive=ALWAYS,
    ),
    "git rm": _git("delete...", when={"--cached": "text..."}, recursive="-r", dry="-n|--dry-run"),
    "git mv": _git("move... target", recursive=ALWAYS, dry="-n|--dry-run"),
    "git apply": _git("read...", dry="--check|--stat|--numstat|--summary", wet="--apply", also=files.apply_diff),
    "git am": _git("read...", also=files.apply_diff),
    "git clone": _git(
        "-b|--branch -o|--origin -c|--config -j|--jobs --depth --filter --reference --template text write",
        recursive=ALWAYS,
    ),
    "git config": _git("-f|--file=existing text..."),
    "git rebase": _git("-x|--exec=script --onto -s|--strategy -X|--strategy-option text..."),
    "git submodule|bisect": Row("[-q|--quiet] text...", help=_HELP),
    "git submodule foreach": "[--recursive] line",
    "git bisect run": "command",
    "git rev-parse": Row("text...", also=outputs.top_of_repository),
    # ---- Wrappers: they run the rest of their words.
    "sudo, doas, run0, pkexec": Row(
        "-u|--user -g|--group -h|--host -p|--prompt -C|--close-from -D|--chdir=cd -R|--chroot -r|--role -t|--type "
        "-T|--command-timeout -U|--other-user -a -c|--login-class --preserve-env? "
        "[-AbBEHkKnNPSv|--non-interactive|--set-home|--stdin|--background] command",
        when={"-e|--edit": "edit", "-s|--shell|-i|--login": "rest"},
        dry="-l|--list",
        abbreviates=True,
        also=runners.sudo,
    ),
    "env": "-u|--unset -C|--chdir=cd -S|--split-string=line -P -L -U -a|--argv0 command",
    "command": Row("[-p] command", dry="-v|-V"),
    "exec": "-a [-cl] command",
    "time": "-f|--format -o|--output=write [-aplhvq|--verbose|--portability] command",
    "timeout": "-s|--signal -k|--kill-after text command",
    "nice": "-n|--adjustment command",
    "ionice": "-c|--class -n|--classdata command",
    "stdbuf": "-i|--input -o|--output -e|--error command",
    "chrt, taskset, chroot, gosu, su-exec, setarch, faketime": "text command",
    "setpriv": "--reuid --regid --groups --inh-caps --bounding-set command",
    "nsenter": "-t|--target -S|--setuid -G|--setgid command",
    "numactl": "-N|--cpunodebind -m|--membind -C|--physcpubind -i|--interleave command",
    "at, batch": Row("-f=read -q -t text...", also=runners.later),
    "watchexec": "-e|--exts -w|--watch -i|--ignore -f|--filter -d|--debounce -s|--signal line",
    "nodemon": "-x|--exec=script -w|--watch -e|--ext -i|--ignore existing...",
    "lerna exec": "--scope --ignore --concurrency line",
    "pwsh, powershell": Row("text...", bundles=False, help="", also=powershell),
    "flock": "-w|--timeout|--wait -E|--conflict-exit-code -c|--command=script [-sxenuoF|--nonblock] text command",
    "strace, ltrace": "-e -o=write -p -s -u -E -P [-fctTvy] command",
    "caffeinate": "-t -w [-dimsu] command",
    "xvfb-run": "-n|--server-num -s|--server-args -e -f [-a|--auto-servernum] command",
    "sshpass": "-p -f=use -d -P command",
    "systemd-run": "-u|--unit -p|--property -E|--setenv --uid --gid --slice command",
    """builtin, nohup, setsid, busybox, toybox, unbuffer, chronic, fakeroot, unshare, firejail, proxychains, torsocks,
    valgrind, noglob, nocorrect, corepack, cross-env, shx, entr, prlimit, eatmydata""": "command",
    # Keywords that the parser leaves as commands, in `coproc { a; }` and in text that it cannot parse.
    "coproc, do, then, else, elif, if, while, until, {, !": "command",
    "dotenv, dotenv-cli, env-cmd": "-e|-f|--file=use -v -c command",
    "dotenv run, dotenvx run": "-f|--env-file=use command",
    "dotenv|dotenvx list|get|set|unset": Row("-f|--file|--env-file text...", also=files.dotenv),
    "watch": "-n|--interval line",
    "su, sg": "-c|--command|--session-command=script -s|--shell -g|--group text...",
    "script": """-c|--command=script -t [-t] -T|--log-timing=write -I|--log-in|-O|--log-out|-B|--log-io=write -E|--echo
        -m|--logging-format -o|--output-limit [-adeFfkpqr|--append|--quiet|--return|--flush] write command""",
    "runuser": Row("-c|--command=script -s|--shell -u|--user -g|--group text...", also=runners.after_dashes),
    "nix-shell": "--run|--command=script text...",
    "nix": "-c|--command=command text...",
    "hyperfine": "-w|--warmup -r|--runs -n -p|--prepare|-s|--setup|-c|--cleanup=script --export-json=write script...",
    "concurrently": "-n|--names -c|--prefix-colors -p|--prefix script...",
    "tmux": "-L -S -f text...",
    "tmux new|new-session|new-window|neww|split-window|splitw": "-s -n -t -x -y -e -c=cd line",
    "screen": "-S -c -t command",
    "xargs": Row(
        """-a|--arg-file=read -d|--delimiter -E -I -J -L -R -S -n|--max-args -P|--max-procs -s|--max-chars
        -i|--replace? -e|--eof? -l|--max-lines? rest""",
        also=runners.xargs,
    ),
    "parallel": Row("-j|--jobs|-P -n|-N -S --joblog=write --halt rest", dry="--dry-run", also=runners.parallel),
    "sh, bash, dash, ash, zsh, ksh, mksh, fish, csh, tcsh": Row(
        "-o -O --rcfile|--init-file=read [-abcefhklmprstuvxBCEHPT|--login|--norc|--noprofile|--posix] rest",
        dry="-n",
        wet="+n|-i",
        help="--help|--version",
        plus_options=True,
        also=runners.shell,
    ),
    # ---- Interpreters.
    "python, pypy, py": Row("-c=rest -m=module -W -X [-bBdEiIOPqsSuvx] rest", also=interpreter("python")),
    "node, nodejs, tsx, ts-node": Row(
        "-e|--eval|-p|--print|-pe=code -r|--require --import --loader --input-type --env-file=use --run "
        "[-c|--check|--test|--watch|--inspect|--enable-source-maps|--experimental-strip-types] rest",
        also=package_scripts.node,
    ),
    "deno eval": Row("code text...", also=interpreter("javascript")),
    "deno": "--env-file?=use existing...",
    "ruby": Row("-e=code -r -I -C=cd -E -i? -F? -W? -S=command [-acdlnpsvwy] rest", also=interpreter("ruby")),
    "perl": Row("-e|-E=code -I -M|-m? -i? -F? [-aclnpstTwW] rest", also=interpreter("perl")),
    "php": Row("-r=code -d -c -f=read -S -t rest", also=interpreter("php")),
    "lua, luajit": Row("-e=code -l rest", also=interpreter("lua")),
    "Rscript": Row("-e=code rest", also=interpreter("r")),
    "julia": Row("-e|--eval|-E|--print=code -t|--threads rest", also=interpreter("julia")),
    # ---- Package managers and build tools.
    "npm": _npm(f"{_NODE_PACKAGES} -w|--workspace text..."),
    "npm publish|pu|pub|publ|publi|publis|unpublish|deprecate, pnpm publish, pnpm recursive publish": _npm(
        dry="--dry-run"
    ),
    "npm run|run-script|rum|urn": _npm(also=package_scripts.npm_run),
    "npm test|t|tst|start|stop|restart": _npm(also=package_scripts.npm_shorthand),
    "pnpm": _npm(
        f"{_NODE_PACKAGES} -F|--filter --workspace-concurrency [-w] text...",
        permutes=False,
        also=package_scripts.script_or_tool,
    ),
    "pnpm recursive, pnpm unpublish|deprecate": _npm(),
    "yarn": Row(
        f"{_NODE_PACKAGES} --new-version text...", help=_HELP, permutes=False, also=package_scripts.script_or_tool
    ),
    "yarn publish|npm": Row("text...", help=_HELP),  # Yarn 1 takes `--dry-run`, and publishes all the same.
    "yarn npm publish": Row("text...", dry=_DRY, help=_HELP),
    "yarn workspace": Row("text rest", also=package_scripts.yarn_workspace),
    "yarn workspaces": "text...",
    "yarn workspaces foreach": Row(
        "--from --include --exclude -j|--jobs [-AptviR|--all] rest", also=runners.passes_to("yarn")
    ),
    "bun": Row(
        f"{_NODE_PACKAGES} -e|--eval|-p|--print=code --env-file=use -F|--filter existing...",
        permutes=False,
        also=package_scripts.script_or_tool,
    ),
    "bun publish": Row("existing...", dry="--dry-run", help=_HELP),
    "npx, pnpx, bunx, npm exec|x, pnpm|yarn exec|dlx, bun x": """-p|--package -w|--workspace -c|--call=script
        --registry --loglevel --cache [-yq|--yes|--no|--quiet|--silent|--bun] package""",
    "pip, pipx": """-r|--requirement|-c|--constraint=read -i|--index-url --extra-index-url -f|--find-links -e|--editable
        -t|--target=write --python --log=write --proxy --cache-dir text...""",
    "venv, virtualenv, uv venv": "--prompt -p|--python text...",
    "pipx run": "--spec package",
    "uv": f"{_UV} text...",
    "uv tool": "text...",
    "uv|poetry publish": Row("text...", dry="--dry-run", help=_HELP),
    "pdm|hatch|rye|flit publish, pixi upload": Row("text...", help=_HELP),
    "uv run": "-m|--module=module command",
    "uvx, uv tool run": f"{_UV} package",
    "poetry, pdm, hatch, rye, pipenv, pixi, flit": """-C|--directory=cd -P|--project -r|--repository -e|--env
        -u|--username -p|--password text...""",
    "poetry|pdm|hatch|rye|pipenv|pixi run": "command",
    "conda|mamba|micromamba run": "-n|--name -p|--prefix --cwd=cd command",
    "bundle|rbenv|pyenv|nodenv|asdf|opam|stack|cabal exec, volta run": "--gemfile command",
    "direnv exec, rustup run": "text command",
    "mise exec|x": Row("-C|--cd=cd -c|--command=script text...", also=runners.after_dashes),
    "op|doppler|infisical run, aws-vault exec": Row("--env-file=use text...", also=runners.after_dashes),
    "twine": Row(
        "-r|--repository --repository-url -u|--username -p|--password --config-file=use existing...",
        help=_HELP,
        has_subcommands=True,
    ),
    "cargo": Row(
        """-C=cd -Z --config --color --manifest-path -p|--package --registry --token --target --target-dir
        -F|--features --bin --example --profile -j|--jobs [-qv|--quiet|--verbose|--locked|--offline|--frozen]
        text...""",
        help=_HELP,
        plus_options=True,
    ),
    "cargo publish": Row("text...", dry=_DRY, help=_HELP),
    "cargo workspaces|ws": Row("text...", dry="--dry-run", help=_HELP),
    "gem": Row("-k|--key --host --otp -v|--version --config-file=use text...", help=_HELP, has_subcommands=True),
    "make": Row(
        "-C|--directory=cd -f|--file|--makefile=read -j|--jobs? -I -o -W text...",
        dry="-n|--dry-run|--just-print|--recon|-q|--question",
        help=_HELP,
        also=tasks.each_task,
    ),
    "just": Row("-d|--working-directory=cd -f|--justfile=read text...", dry=_DRY, permutes=False),
    "rake": Row(
        f"{_RAKE} existing...",
        dry=_DRY,
        help="-h|-H|--help|-T|--tasks|-D|--describe|-P|--prereqs|-W|--where",
        abbreviates=True,
        also=tasks.each_task,
    ),
    "rails": Row("-e|--environment existing...", help=_HELP, also=tasks.rails),
    "mix": _tool(help=""),
    "mix do": Row("--app rest", also=tasks.mix_do),
    "mix cmd": "--app --cd=cd line",
    "mix hex.publish": _tool("--dry-run"),
    "mvn, mvnw": Row("-f|--file=read -s|--settings=use -pl|--projects -P -T -rf -D text...", help=_HELP, bundles=False),
    "gradle, gradlew": Row(
        "-p|--project-dir=cd -x|--exclude-task --tests --task -P -D text...", dry="-m|--dry-run", help=_HELP
    ),
    "changeset, vsce, ovsx, rush, maturin, wasm-pack, anaconda, luarocks, devpi, snapcraft, dotnet, nuget": _tool(),
    """pod, gleam, elm, lein, sbt, swift, ansible-galaxy, rattler-build, cargo-release, lerna, prisma, gcloud,
        az""": _tool(),
    "jsr, nx, conan, release-plz, rebar3, melos, deno publish, swift package-registry": _tool("--dry-run"),
    "dart, flutter, pub": _tool(_DRY),
    "choco": _tool("--noop|--whatif|--what-if"),
    "np": _tool("--preview|--dry-run|--no-publish", help="--help|--version"),
    "semantic-release": _tool("-d|--dry-run", help="-h|--help|-v|--version", spells_booleans=True),
    "release-it": _tool(
        "-d|--dry-run|--release-version|--changelog", help="-h|--help|-v|--version", spells_booleans=True
    ),
    # They are listed so that they are seen behind an unknown wrapper. To most, `-h` names a host.
    "psql, mysql, mariadb, mongosh, redis-cli, dropdb": _tool(help="--help", has_subcommands=False),
    "go, java, javac": Row("-C=cd -o=write -run -tags -ldflags -cp|-classpath -jar=read existing...", bundles=False),
    "gcc, g++, cc, c++, clang, clang++, rustc": Row("-o=write -I -L -D -l -x existing...", bundles=False),
    "pytest, py.test": "-k -m -p -n -o -W --ignore --ignore-glob --deselect --tb --junitxml=write existing...",
    "kward-host, kward_host, kward": Row(
        "--plugins --workspace --model --for --since --until --decision [--debug|--json] text...", help=_HELP
    ),
    "kward-host|kward_host|kward install|uninstall": Row("text...", dry="--dry-run", help=_HELP),
}


def _names(key: str) -> list[str]:
    choices = (product(*(word.split("|") for word in entry.split())) for entry in key.split(","))
    return [" ".join(words) for entry in choices for words in entry]


def _table() -> dict[str, Row]:
    table = {name: Row(row) if isinstance(row, str) else row for key, row in _ROWS.items() for name in _names(key)}
    for parent in {name.rpartition(" ")[0] for name in table if " " in name}:
        table[parent] = replace(table.get(parent, NO_ROW), has_subcommands=True)
    for name, options in PLAIN_OPTIONS.items():
        table[name] = replace(table[name], usage=f"{options} {table[name].usage}", abbreviates=True)
    table |= {name: table[usual] for name, usual in GNU_NAMES.items()}
    return table | {name: replace(table[name], permutes=False) for name in _NOT_ONLY_GNU.split()}


# Homebrew installs GNU's tools with a `g` in front.
_FROM_HOMEBREW = """
    base32 base64 basename cat chgrp chmod chown chroot cksum comm cp csplit cut date dd diff dirname du echo egrep env
    expand fgrep find fmt fold grep head install join link ln ls make md5sum mkdir mkfifo mktemp mv nice nl nohup od
    paste patch printf pwd readlink realpath rm rmdir sed sha1sum sha256sum sha512sum shred shuf sort split stat stdbuf
    tac tail tar tee time timeout touch tr truncate uniq unlink wc xargs
"""
GNU_NAMES = {f"g{name}": name for name in _FROM_HOMEBREW.split()}
# On some systems, their options end at the first operand.
_NOT_ONLY_GNU = """
    rm rmdir unlink cp mv ln link install mkdir mkfifo touch truncate chmod chown chgrp chflags tee sed find uniq split
    tar bsdtar zip unzip scp sftp kill pkill killall srm trash ditto xattr mkfile SetFile script
"""
TABLE = _table()
