"""The members of the base classes that the modelled libraries take from elsewhere."""

import collections

_PLAIN: dict[str, type] = {
    "abc.ABC": object,
    "builtins.dict": dict,
    "builtins.object": object,
    "collections.OrderedDict": collections.OrderedDict,
    "typing.Generic": object,
}
_TORCH_MODULE = """
    T_destination add_module apply bfloat16 buffers call_super_init children compile cpu cuda double
    dump_patches eval extra_repr float forward get_buffer get_extra_state get_parameter
    get_submodule half ipu load_state_dict modules mtia named_buffers named_children named_modules
    named_parameters parameters register_backward_hook register_buffer register_forward_hook
    register_forward_pre_hook register_full_backward_hook register_full_backward_pre_hook
    register_load_state_dict_post_hook register_load_state_dict_pre_hook register_module
    register_parameter register_state_dict_post_hook register_state_dict_pre_hook requires_grad_
    set_extra_state set_submodule share_memory state_dict to to_empty train training type xpu
    zero_grad
"""


def has_member(base: str, member: str) -> bool | None:
    if base in _PLAIN:
        return hasattr(_PLAIN[base], member)
    if base == "torch.nn.Module" and not member.startswith("_"):
        return member in _TORCH_MODULE.split()
    return None
