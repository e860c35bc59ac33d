AllCops:
  TargetRubyVersion: 3.1
  NewCops: disable
  SuggestExtensions: false
  Exclude:
    - !ruby/regexp /tests\/release\/\h{7}\// # What releases stored, hidden folders included.
    # The files of the first release, which are older than these rules.
    - plugins_example/guard.rb
    - real_clients/guard.rb
    - ruby_shim/main.rb
    - ruby_shim/bridge/{bundle,call,canvases,channel,codec,errors,hook_batch,invocation,loader,plain_codec}.rb
    - ruby_shim/bridge/{reader,server,tab,transport,values,workers}.rb
    - ruby_shim/lib/kward.rb
    - ruby_shim/lib/kward/{cancellation,canvas,context,events,hooks,plugin,tab_host,transport,transport_host}.rb
    - ruby_shim/lib/kward/plugin_{client,host,http_server,resources,result,ui}.rb
    - tests/support/misbehaving/{hook,immortal,noisy}.rb

Layout/LineLength:
  Max: 120

Metrics:
  Enabled: false

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
