# Both run the kward-host on PATH, which is the one that has the user's plugins and their libraries.
- id: kward-host
  name: kward-host
  description: Send the staged files through your hooks.
  entry: kward-host scan
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
- id: kward-host-commit
  name: kward-host
  description: Send the staged files and the commit's message through your hooks.
  entry: kward-host scan --message-file
  language: system
  always_run: true
  stages: [commit-msg]
