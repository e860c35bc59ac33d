import json
import random
import subprocess

import msgpack
import pytest

from kward_host.ruby.interpreter import SHIM
from kward_host.ruby.wire import GREETING, NOTICE, REPLY, Decoder, Encoder, WireError
from support.generate import json_value


def frames(messages):
    return b"".join(b"".join(Encoder().frame(message)) for message in messages)


def test_a_stream_may_be_cut_at_any_byte():
    rng = random.Random(1)
    for _ in range(15):
        messages = [[REPLY, 1, None, "é🙂"], [NOTICE, "m", [json_value(rng, 0) for _ in range(3)]], [REPLY, 2, {}, []]]
        stream = b"a wrapper's \0 words" + GREETING + frames(messages)
        for cut in range(min(len(stream), 600)):
            decoder = Decoder()
            assert decoder.feed(stream[:cut]) + decoder.feed(stream[cut:]) == messages
        decoder = Decoder()
        assert [message for byte in stream for message in decoder.feed(bytes([byte]))] == messages
        assert decoder.preamble == b"a wrapper's \0 words"


@pytest.mark.parametrize(
    "stream", [b"\xff" * 4, b"\0\0\0\1\xc1", b"\0\0\0\0", frames([[9], "a"]), frames([[REPLY, "a", 1, 2]])]
)
def test_a_stream_that_is_not_ours_is_refused(stream):
    with pytest.raises(WireError):
        Decoder().feed(GREETING + stream)


def test_the_shims_codec_agrees_with_pythons_in_both_directions(ruby):
    rng = random.Random(2)
    values = [*(json_value(rng) for _ in range(1500)), [0] * 65536, {str(n): n for n in range(65536)}]
    # Ruby's own JSON is the witness, so that a mistake made both ways cannot cancel out.
    script = """
        require "json"
        codec = KwardHost::PlainCodec.new
        packed, json = codec.decode($stdin.binmode.read)
        abort "decoded wrongly" unless packed.eql?(JSON.parse(json)) && Ractor.shareable?(packed)
        $stdout.binmode.write(codec.encode(JSON.parse(json)))
    """
    given = msgpack.packb([values, json.dumps(values)])
    argv = [ruby, "-r", str(SHIM / "bridge/plain_codec.rb"), "-e", script]
    answer = subprocess.run(argv, input=given, stdout=subprocess.PIPE, check=True).stdout
    assert json.dumps(msgpack.unpackb(answer)) == json.dumps(values)
