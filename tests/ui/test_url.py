from gclviz.ui.state.url import UrlState


def rerun(state, address, *names, went_back=False):
    """A page that reads `names`. Returns what it saw, and the address afterwards."""
    state.begin(address, went_back)
    seen = {name: state.get(name) for name in names}
    written = state.end(address)
    return seen, address if written is None else written


def test_a_choice_outlasts_a_page_that_does_not_read_it():
    state = UrlState()
    rerun(state, {"tau": "0.3", "run": "a"}, "run", "tau")
    assert rerun(state, {}, "run")[1] == {"run": "a"}
    assert rerun(state, {}, "run", "tau")[1] == {"run": "a", "tau": "0.3"}


def test_going_back_undoes_what_the_older_address_lacks():
    state = UrlState()
    rerun(state, {"run": "a", "node": "7"}, "run", "node")
    assert rerun(state, {"run": "a"}, "run", "node") == ({"run": "a", "node": ""}, {"run": "a"})


def test_a_control_wins_over_the_address_that_it_left_behind():
    state = UrlState()
    rerun(state, {"tau": "0.3"}, "tau")
    state.values["tau"], state.touched = "0.5", True
    assert rerun(state, {"tau": "0.2"}, "tau")[1] == {"tau": "0.5"}


def test_a_late_echo_of_the_old_address_changes_nothing_but_going_back_to_it_does():
    state = UrlState()
    rerun(state, {"tau": "0.3"}, "tau")
    state.values["tau"], state.touched = "0.5", True
    rerun(state, {"tau": "0.3"}, "tau")
    assert rerun(state, {"tau": "0.3"}, "tau")[0] == {"tau": "0.5"}
    assert rerun(state, {"tau": "0.3"}, "tau", went_back=True)[0] == {"tau": "0.3"}
