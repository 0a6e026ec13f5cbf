"""Stands in for the store of the Responses API, for one run.

The provider's copy of a swapped step holds the seed's action, and any copy expires. So a request
that points at earlier responses is spelled out from what the program was really given.
"""

from misstep.replay.codecs.codec import Body, Unrecordable, without


class StoredResponses:
    def __init__(self) -> None:
        self._items: dict[str, list[Body]] = {}
        """By id: a response's whole conversation, or one of its items."""

    def spelled_out(self, request: Body) -> Body:
        previous = request.get("previous_response_id")
        items = list(self._recall(previous)) if previous else []
        for item in request["input"]:
            is_reference = item.get("type") == "item_reference" or item.keys() <= {"id", "type"}
            items += self._recall(item["id"]) if is_reference and "id" in item else [item]
        return {**without(request, "previous_response_id"), "input": items}

    def keep(self, request: Body, reply: Body) -> None:
        # The API refuses as input some of the nulls that it gives as output.
        output = [{k: v for k, v in item.items() if v is not None} for item in reply["output"]]
        self._items.update({item["id"]: [item] for item in output if "id" in item})
        self._items[reply.get("id", "")] = [*request["input"], *output]

    def _recall(self, id_: str) -> list[Body]:
        if id_ not in self._items:
            raise Unrecordable(
                f"the stored {id_}, which this run did not make. Start each run's conversation "
                "inside the function"
            )
        return self._items[id_]
