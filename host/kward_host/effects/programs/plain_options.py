"""The options of the commonest programs that need no role, in the form of `row.Row.usage`.

With them, an everyday command has one reading, and an abbreviation is read as its program reads it. A test holds them
against the help of the installed programs.
"""

PLAIN_OPTIONS = {
    "base64": "[-di|--decode|--ignore-garbage]",
    "cat": """[-AbeEnstTuv|--show-all|--number-nonblank|--show-ends]
        [--number|--squeeze-blank|--show-tabs|--show-nonprinting]""",
    "chgrp": """[-cfvHLP|--changes|--silent|--quiet|--verbose|--dereference]
        [--no-dereference|--no-preserve-root|--preserve-root]""",
    "chmod": "[-cfv|--changes|--silent|--quiet|--verbose|--no-preserve-root] [--preserve-root]",
    "chown": """--from [-cfvHLP|--changes|--silent|--quiet|--verbose|--dereference]
        [--no-dereference|--no-preserve-root|--preserve-root]""",
    "chroot": "--groups --userspec [--skip-chdir]",
    "cp": """--no-preserve --sparse --backup? --preserve? --reflink? --context?
        [-bdfiHlLnPpsTuvxZ|--attributes-only|--copy-contents|--force] [--interactive|--link|--dereference|--no-clobber]
        [--no-dereference|--parents|--remove-destination] [--strip-trailing-slashes|--symbolic-link]
        [--no-target-directory|--update|--verbose|--one-file-system]""",
    "csplit": """--suffix-format -f --prefix --digits [-ksz|--keep-files|--suppress-matched|--quiet|--silent]
        [--elide-empty-files]""",
    "curl": """--abstract-unix-socket --alt-svc --aws-sigv4 --capath --cert-type --ciphers --connect-to
        --create-file-mode --crlfile --curves --delegation --dns-interface --dns-ipv4-addr --dns-ipv6-addr --dns-servers
        --doh-url --egd-file --engine --etag-compare --expect100-timeout --ftp-account --ftp-alternative-to-user
        --ftp-method -P --ftp-port --ftp-ssl-ccc-mode --happy-eyeballs-timeout-ms --hostpubmd5 --hostpubsha256 --hsts
        --interface --keepalive-time --key-type --krb --local-port --login-options --mail-auth --mail-from --mail-rcpt
        --max-filesize --max-redirs --noproxy --oauth2-bearer --parallel-max --pass --pinnedpubkey --preproxy
        --proto-default --proto-redir --proxy-cacert --proxy-capath --proxy-cert --proxy-cert-type --proxy-ciphers
        --proxy-crlfile --proxy-key-type --proxy-pass --proxy-pinnedpubkey --proxy-service-name --proxy-tls13-ciphers
        --proxy-tlsauthtype --proxy-tlspassword --proxy-tlsuser -U --proxy-user --proxy1.0 --pubkey -Q --quote
        --random-file --rate --request-target --retry-max-time --sasl-authzid --service-name --socks4 --socks4a --socks5
        --socks5-gssapi-service --socks5-hostname -Y --speed-limit -y --speed-time -t --telnet-option --tftp-blksize -z
        --time-cond --tls-max --tls13-ciphers --tlsauthtype --tlspassword --tlsuser
        [-aqfGgI0ik46jlLMnNZpJORSs231BvV|--crlf|--ftp-ssl-ccc|--head] [--netrc|--parallel|--socks5-gssapi]""",
    "cut": "[-nszM|--complement|--only-delimited|--zero-terminated]",
    "date": "--rfc-3339 -I? --iso-8601? [-Ru|--debug|--resolution|--rfc-email|--utc|--universal]",
    "diff": """--show-function-line --tabsize -S --starting-file -D --ifdef --GTYPE-group-format --line-format
        --LTYPE-line-format --horizon-lines --palette --context? --unified? --color? [-qscuenyptTlNiEZbwBadv]""",
    "env": """--block-signal? --default-signal? --ignore-signal?
        [-i0v|--ignore-environment|--null|--list-signal-handling] [--debug]""",
    "grep": """--binary-files --group-separator --color? --colour?
        [-EFGPiwxzsvVbnHoqaILlcTZU|--extended-regexp|--fixed-strings]
        [--basic-regexp|--perl-regexp|--ignore-case|--no-ignore-case]
        [--word-regexp|--line-regexp|--null-data|--no-messages]
        [--invert-match|--byte-offset|--line-number|--line-buffered]
        [--with-filename|--no-filename|--only-matching|--quiet]
        [--silent|--text|--files-without-match|--files-with-matches]
        [--count|--initial-tab|--null|--no-group-separator|--binary]""",
    "head": "[-qvz|--quiet|--silent|--verbose|--zero-terminated]",
    "install": """--strip-program --backup? --context? [-bcCDpsTvZ|--compare|--preserve-timestamps|--strip]
        [--no-target-directory|--verbose|--preserve-context]""",
    "ln": """--backup? [-bdFfiLnPrsTv|--directory|--force|--interactive|--logical]
        [--no-dereference|--physical|--relative|--symbolic] [--no-target-directory|--verbose]""",
    "mkdir": "--context? [-pvZ|--parents|--verbose]",
    "mktemp": "[-duqt|--directory|--dry-run|--quiet]",
    "mv": """--backup? [-bfinTuvZ|--force|--interactive|--no-clobber]
        [--strip-trailing-slashes|--no-target-directory|--update] [--verbose|--context]""",
    "nice": "",
    "nl": """--body-numbering --section-delimiter --footer-numbering --header-numbering --line-increment
        --join-blank-lines --number-format --number-separator --starting-line-number --number-width
        [-p|--no-renumber]""",
    "od": """--address-radix --endian --skip-bytes --read-bytes --format --strings? -w? --width?
        [-vabcdfilosx|--output-duplicates|--traditional]""",
    "paste": "[-sz|--serial|--zero-terminated]",
    "rm": "--interactive? --preserve-root? [-fiIdv|--force|--one-file-system|--no-preserve-root|--dir] [--verbose]",
    "rmdir": "[-pv|--ignore-fail-on-non-empty|--parents|--verbose]",
    "sed": """[-nErsuz|--quiet|--silent|--debug|--follow-symlinks|--posix]
        [--regexp-extended|--separate|--sandbox|--unbuffered] [--null-data]""",
    "shred": "[-fvxz|--force|--verbose|--exact|--zero]",
    "shuf": "--random-source [-rz|--repeat|--zero-terminated]",
    "sort": """--random-source --sort --batch-size [-C] --compress-program --files0-from
        [-bdfgiMnRrVcmsuz|--ignore-leading-blanks|--dictionary-order]
        [--ignore-case|--general-numeric-sort|--ignore-nonprinting] [--month-sort|--human-numeric-sort|--numeric-sort]
        [--random-sort|--reverse|--version-sort|--check|--debug] [--merge|--stable|--unique|--zero-terminated]""",
    "split": """--suffix-length --additional-suffix --line-bytes --separator --numeric-suffixes? --hex-suffixes?
        [-dxeu|--elide-empty-files|--unbuffered|--verbose]""",
    "stdbuf": "",
    "tac": "-s --separator [-br|--before|--regex]",
    "tail": "--max-unchanged-stats --follow? [-fFqvz|--quiet|--silent|--retry|--verbose|--zero-terminated]",
    "tar": """--hole-detection --level --sparse-version --exclude-ignore --exclude-ignore-recursive --exclude-tag
        --exclude-tag-all --exclude-tag-under --group-map --owner-map --sort --xattrs-exclude --xattrs-include
        --new-volume-script --tape-length --rmt-command --rsh-command --volno-file --blocking-factor --record-size
        --pax-option -V --label -K --starting-file --newer-mtime -N --newer --after-date --suffix --xform
        --checkpoint-action --no-quote-chars --quote-chars --quoting-style --warning --occurrence? --one-top-level?
        --atime-preserve? --backup? --checkpoint? --totals? [-AdtGnSkUWmpsMBiajJzZPlRvwo|--list|--sparse|--xattrs]""",
    "tee": "--output-error? [-aip|--append|--ignore-interrupts]",
    "timeout": "[-v|--preserve-status|--foreground|--verbose]",
    "touch": "--time [-acfm|--no-create|--no-dereference]",
    "truncate": "[-co|--no-create|--io-blocks]",
    "uniq": "--all-repeated? --group? [-cdDiuz|--count|--repeated|--ignore-case|--unique] [--zero-terminated]",
    "wc": "--files0-from [-cmlLw|--bytes|--chars|--lines|--max-line-length|--words]",
    "xargs": """--process-slot-var [-0oprtx|--null|--open-tty|--interactive|--no-run-if-empty]
        [--show-limits|--verbose|--exit]""",
    "git add": """[-vipefuNA|--verbose|--interactive|--patch|--edit|--force]
        [--update|--renormalize|--intent-to-add|--all] [--ignore-removal|--refresh|--ignore-errors|--ignore-missing]
        [--sparse|--pathspec-file-nul]""",
    "git am": """--quoted-cr --whitespace --directory --exclude --include -C -p --patch-format --empty
        --show-current-patch? --gpg-sign? [-i3qsukmcrS]""",
    "git apply": "--exclude --include -p --build-fake-ancestor -C --whitespace --directory [-N3zRvq]",
    "git branch": """-u --set-upstream-to --contains --no-contains --merged --no-merged --sort --points-at --format
        --track? --color? --abbrev? --column? [-vqtradDmMcClfi|--verbose|--quiet|--unset-upstream|--remotes]
        [--all|--delete|--move|--copy|--list|--show-current] [--create-reflog|--edit-description|--force|--ignore-case]
        [--recurse-submodules]""",
    "git checkout": """-b -B --conflict --orphan --pathspec-from-file --recurse-submodules? --track?
        [-lqmdtf23p|--guess|--overlay|--quiet|--progress|--merge]
        [--detach|--force|--overwrite-ignore|--ignore-other-worktrees]
        [--ours|--theirs|--patch|--ignore-skip-worktree-bits] [--pathspec-file-nul]""",
    "git checkout-index": """--prefix --stage [-afqnuz|--all|--ignore-skip-worktree-bits|--force|--quiet]
        [--no-create|--index|--stdin|--temp]""",
    "git clean": "[-qfidxX|--quiet|--force|--interactive]",
    "git clone": """--reference-if-able -u --upload-pack --shallow-since --shallow-exclude --separate-git-dir
        --server-option --bundle-uri --recurse-submodules? --recursive? [-vqnls46]""",
    "git commit": """--squash -t --template --cleanup --pathspec-from-file --gpg-sign? --untracked-files?
        [-qvseaiponz|--quiet|--verbose|--reset-author|--signoff]
        [--edit|--status|--all|--include|--interactive|--patch|--only]
        [--no-verify|--short|--branch|--ahead-behind|--porcelain]
        [--long|--null|--amend|--no-post-rewrite|--pathspec-file-nul]""",
    "git fetch": """--upload-pack -j --jobs --depth --shallow-since --shallow-exclude --deepen --refmap -o
        --server-option --negotiation-tip --filter --recurse-submodules? [-vqafmtnpPku46]""",
    "git gc": "--prune? [-q|--quiet|--cruft|--aggressive|--auto|--force] [--keep-largest-pack]",
    "git grep": "--threads --color? --open-files-in-pager? [-viwaIrEGFPnHlLzocpWqO]",
    "git merge": "--cleanup --into-name --log? --gpg-sign? [-nevqS]",
    "git mv": "[-vfk|--verbose|--force|--sparse]",
    "git prune": "--expire [-v|--verbose|--progress|--exclude-promisor-objects]",
    "git pull": """--cleanup -s --strategy -X --strategy-option --upload-pack --depth --shallow-since --shallow-exclude
        --deepen --refmap -o --server-option --negotiation-tip --recurse-submodules? --rebase? --log? --signoff?
        --gpg-sign? --jobs? [-vqrnSaftpjk46]""",
    "git push": """--recurse-submodules --force-with-lease? --signed?
        [-vqdfu46|--verbose|--quiet|--all|--mirror|--delete|--tags] [--porcelain|--force|--force-if-includes|--thin]
        [--set-upstream|--progress|--prune|--no-verify|--follow-tags] [--atomic|--ipv4|--ipv6]""",
    "git read-tree": """--index-output --prefix --exclude-per-directory --recurse-submodules?
        [-vmuiq|--empty|--verbose|--trivial|--aggressive|--reset] [--no-sparse-checkout|--debug-unpack|--quiet]""",
    "git rebase": "-C --whitespace --empty --gpg-sign? --rebase-merges? [-qvnfmiSr]",
    "git reset": """--pathspec-from-file --recurse-submodules? [-qpN|--quiet|--no-refresh|--mixed|--soft|--hard|--merge]
        [--keep|--patch|--intent-to-add|--pathspec-file-nul]""",
    "git restore": """-s --source --conflict --pathspec-from-file --recurse-submodules?
        [-qm23p|--ignore-unmerged|--overlay|--quiet|--progress]
        [--merge|--ours|--theirs|--patch|--ignore-skip-worktree-bits] [--pathspec-file-nul]""",
    "git rm": "--pathspec-from-file [-qf|--quiet|--force|--ignore-unmatch|--sparse] [--pathspec-file-nul]",
    "git send-pack": """--remote --signed? --force-with-lease?
        [-vqf|--verbose|--quiet|--all|--mirror|--force|--progress]
        [--thin|--atomic|--stateless-rpc|--stdin|--helper-status] [--force-if-includes]""",
    "git switch": """-c --create -C --force-create --conflict --orphan --recurse-submodules? --track?
        [-qmdtf|--guess|--discard-changes|--quiet|--progress|--merge]
        [--detach|--force|--overwrite-ignore|--ignore-other-worktrees]""",
    "git tag": """--cleanup -u --local-user --contains --no-contains --merged --no-merged --sort --points-at --format
        -n? --column? --color? [-ldvaesfi|--list|--delete|--verify|--annotate|--edit|--sign]
        [--force|--create-reflog|--ignore-case]""",
    "git update-ref": "-m [-dz|--no-deref|--stdin|--create-reflog]",
}
