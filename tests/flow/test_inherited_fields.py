from tests.support.programs import infer


def test_assigning_a_field_that_the_library_base_has_too():
    program = """
    from dataclasses import dataclass
    from transformers import TrainingArguments
    @dataclass
    class Mine(TrainingArguments):
        max_steps: int = 5
    args = Mine("out")
    args.max_steps = 7
    args.max_steps
    """
    assert infer(program).value == 7
