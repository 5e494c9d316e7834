//! The built-in models do what their descriptions say.

use beliefq::builtin::load;
use beliefq::model::Pomdp;

/// The total reward of these actions from a state, in a model whose moves are certain, and the end.
fn walk(model: &Pomdp, from: &str, actions: &str) -> (f64, String) {
    let (mut state, mut total) = (model.states().find(from).unwrap(), 0.0);
    for action in actions.split(' ').map(|name| model.actions().find(name).unwrap()) {
        total += model.expected_reward(action, state);
        state = model.transition(action, state).columns[0] as usize;
    }
    (total, model.states().name(state).into())
}

#[test]
fn the_maze_pays_for_following_the_sign() {
    let maze = load("t-maze:2").unwrap();
    assert_eq!(walk(&maze, "south-0", "east east east south west"), (4.0, "done".into()));
    assert_eq!(walk(&maze, "north-0", "east east east south"), (-0.1, "done".into()));
    let seen = |state| maze.observations().name(maze.emission(0, state).columns[0] as usize);
    let sights = ["sign-north", "corridor", "corridor", "junction", "done"];
    assert_eq!([0, 2, 4, 6, 8].map(seen), sights);
}

#[test]
fn the_rover_samples_each_rock_once() {
    let model = load("RockSample:7, 8").unwrap();
    assert_eq!(
        (model.name(), model.states().len(), model.actions().len()),
        ("rocksample:7,8", 12_800, 13)
    );
    let rocks = |rest: &str| format!("good/{rest}/bad/bad/bad/bad/bad/bad");
    let route = "south south sample sample east east east east east east east north";
    assert_eq!(
        walk(&model, &format!("x0y3/{}", rocks("good")), route),
        (10.0, format!("exit/{}", rocks("bad")))
    );
}

#[test]
fn a_wrong_name_gets_the_likely_one() {
    for (typed, fix) in [
        ("tigre", "`tiger`"),
        ("ring", "ring:50"),
        ("rocksample:7", "7,8"),
        ("ring:1", "2 cells"),
        ("growth", "`learn`"),
    ] {
        assert!(load(typed).unwrap_err().to_string().contains(fix), "{typed}");
    }
}
