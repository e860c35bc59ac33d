"""The former names of what `responder` holds."""

from kward_host.frontends.shared.guarding.responder import Responder, runs_hooks
from kward_host.frontends.shared.guarding.responder import safely as safely

Conversations = Responder
is_ours = runs_hooks
