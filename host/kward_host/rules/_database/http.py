"""Requests that delete a search index or a database that is spoken to over HTTP."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import unquote_plus

from kward_host.rules._database.clients import sql_loss
from kward_host.rules._database.line import Line, Loss
from kward_host.rules._database.scratch import is_test_name

PROGRAMS = frozenset(("curl", "wget", "http", "https", "xh", "curlie"))


class Row(NamedTuple):
    host: str  # Its usual port, or a word in its name.
    path: str  # What is deleted whole. The group is its name.


_ROWS = (
    Row(r":92(00|43)$|elastic|opensearch|\.es\.|\$\{?es_", r"(?:_data_stream/)?(_all|[^_/][^/]*)"),
    Row(r":7700$|meili", r"indexes/([^/]+)(?:/documents)?"),
    Row(r":(6333|8108)$|qdrant|typesense", r"collections/([^/]+)"),
    Row(r":5984$|couchdb|cloudant", r"([^_/][^/]*)"),
    Row(r"weaviate", r"v1/schema/([^/]+)"),
    Row(r"algolia|pinecone", r"(?:1/)?indexes/([^/]+)"),
    Row(r":8086$|influx", r"api/v2/buckets/([^/]+)"),
)
_URL = re.compile(r"(?:https?://)?(?:[^/@\s]*@)?([^/\s]*)/([^?\s]*)(?:\?(.*))?")
_TAKES_SQL = re.compile(r":(8123|8086)\b|clickhouse")
_EVERYTHING = re.compile(r"match_all|\*:\*|[?&]q=\*(&|\s|$)")
_LOSS = Loss("deletes a whole index or database", "Take a snapshot first, or delete only the documents that you mean.")


def loss(line: Line) -> Loss | None:
    text = " ".join([*line.args, line.command.stdin])
    if not re.search(r"(?i)delete|drop|truncate", text):
        return None
    deletes = any(re.fullmatch(r"(?i)(-[a-z]*X|--request=|--method=)?delete", arg) for arg in line.args)
    for url in filter(None, map(_URL.fullmatch, [*line.words, *line.values("--url")])):
        host, path = url[1].lower(), url[2].strip("/")
        for row in _ROWS if deletes else ():
            if re.search(row.host, host) and (found := re.fullmatch(row.path, path)):
                return None if all(map(is_test_name, found[1].split(","))) else _LOSS
        by_query = path.endswith("_delete_by_query") or (path.startswith("solr/") and "delete" in text)
        if by_query and _EVERYTHING.search(text) and not any(map(is_test_name, path.split("/"))):
            return _LOSS
    if any(map(_TAKES_SQL.search, line.words)):
        queries = [
            unquote_plus(query) for query in re.findall(r"(?:^|[?&\n])q(?:uery)?=([^&\n]*)", "\n".join(line.args))
        ]
        return sql_loss([*queries, *(each for each in line.texts() if " " in each)], "clickhouse", False, line)
    return None
