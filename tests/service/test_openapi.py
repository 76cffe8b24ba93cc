import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis.checks import not_a_server_error


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_no_generated_request_is_a_server_error(keyed_server, key, mode):
    schema = schemathesis.openapi.from_dict(keyed_server.get("/openapi.json").json())
    for operation in schema.get_all_operations():

        @settings(max_examples=15, phases=[Phase.generate])
        @given(operation.ok().as_strategy(generation_mode=mode))
        def check(case):
            headers = {"Authorization": f"Bearer {key}"}
            case.call_and_validate(keyed_server.url, headers=headers, checks=[not_a_server_error])

        if mode.is_positive or operation.ok().body or operation.ok().query:
            check()
