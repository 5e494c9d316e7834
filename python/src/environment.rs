//! Episodes of a model, stepped for Gymnasium.

use beliefq::belief::Filter;
use beliefq::builtin::Problem;
use beliefq::mdp::Vector;
use beliefq::model::Pomdp;
use beliefq::{Result, Rng};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::job::{exception, refusal};
use crate::model::Model;

/// The most numbers that the environments' beliefs may hold together.
const MOST_NUMBERS: usize = 200_000_000;

#[derive(Clone)]
struct Episode {
    rng: Rng,
    /// The belief, or the state of a continuous problem.
    point: Vector,
    state: usize,
    /// Before the first step, the number of observations plus the index of the start belief.
    observation: usize,
    steps: u64,
    reward: f64,
    terminated: bool,
    truncated: bool,
}

#[derive(Clone)]
enum World {
    Hidden(Box<Hidden>),
    Continuous(Problem),
}

#[derive(Clone)]
struct Hidden {
    model: Pomdp,
    /// Unless neither the agent nor the reward needs the belief.
    filter: Option<Filter>,
    expected_reward: bool,
    /// The states that no action leaves and in which none pays.
    terminal: Vec<bool>,
}

impl Hidden {
    fn new(model: &Model, beliefs: bool, expected_reward: bool) -> Result<Self> {
        let filter = (beliefs || expected_reward).then(|| model.with_filter(|f| f.clone()));
        let model = model.pomdp()?.clone();
        let is_terminal = |state: usize| {
            (0..model.actions().len()).all(|action| {
                model.transition(action, state).columns == [state as u32]
                    && model.expected_reward(action, state) == 0.0
            })
        };
        let terminal = (0..model.states().len()).map(is_terminal).collect();
        Ok(Self { filter: filter.transpose()?, expected_reward, terminal, model })
    }

    fn step(&mut self, episode: &mut Episode, action: usize, spare: &mut Vector) {
        let (model, Episode { rng, point, state, .. }) = (&self.model, &mut *episode);
        let next = rng.pick(model.transition(action, *state).iter()).expect("a row sums to 1");
        let seen = rng.pick(model.emission(action, next).iter()).expect("a row sums to 1");
        let mut reward = model.reward(action, *state, next, seen);
        if let Some(filter) = &mut self.filter {
            if self.expected_reward {
                reward = filter.reward(point, action);
            }
            // Only if the true state's mass has underflowed, which is as unlikely as that mass.
            if filter.update(point, action, seen, spare) == 0.0 {
                *spare = Vector::unit(next);
            }
            std::mem::swap(point, spare);
        }
        (episode.state, episode.observation) = (next, seen);
        (episode.reward, episode.terminated) = (reward, self.terminal[next]);
    }
}

impl World {
    fn restart(&self, episode: &mut Episode) {
        let (starts, rng) = match self {
            Self::Hidden(hidden) => (hidden.model.starts(), &mut episode.rng),
            Self::Continuous(problem) => (problem.mdp().starts(), &mut episode.rng),
        };
        let start = rng.pick(starts.iter().map(|start| start.0).enumerate()).unwrap_or(0);
        episode.point.clone_from(&starts[start].1);
        if let Self::Hidden(hidden) = self {
            episode.state = rng.pick(episode.point.iter()).unwrap_or(0);
            episode.observation = hidden.model.observations().len() + start;
        }
        (episode.steps, episode.reward) = (0, 0.0);
        (episode.terminated, episode.truncated) = (false, false);
    }

    fn step(&mut self, episode: &mut Episode, action: usize, horizon: u64, spare: &mut Vector) {
        match self {
            Self::Hidden(hidden) => hidden.step(episode, action, spare),
            Self::Continuous(problem) => {
                let Episode { rng, point, reward, terminated, .. } = episode;
                let mut simulator = problem.mdp().simulator();
                *reward = simulator.reward(point, action);
                *terminated = !simulator.step(point, action, rng, spare);
                if !*terminated {
                    std::mem::swap(point, spare);
                }
            }
        }
        episode.steps += 1;
        episode.truncated = episode.steps >= horizon;
    }
}

/// Independent episodes, each with random numbers of its own.
#[pyclass(module = "beliefq._core")]
#[derive(Clone)]
pub struct Environments {
    world: World,
    actions: usize,
    /// The length of what the agent sees, unless that is the raw observation.
    width: Option<usize>,
    horizon: u64,
    count: usize,
    /// Empty until the first reset.
    episodes: Vec<Episode>,
    spare: Vector,
}

impl Environments {
    fn check(&self, actions: &[i64]) -> PyResult<()> {
        if self.episodes.is_empty() {
            return Err(refusal("call reset() before step()"));
        }
        if actions.len() != self.count {
            let (count, given) = (self.count, actions.len());
            return Err(refusal(format!("there are {count} environments, and {given} actions")));
        }
        let last = self.actions as i64 - 1;
        match actions.iter().find(|action| !(0..=last).contains(action)) {
            Some(action) => {
                Err(refusal(format!("unknown action `{action}`: indexes run from 0 to {last}")))
            }
            None => Ok(()),
        }
    }
}

#[pymethods]
impl Environments {
    #[new]
    fn new(
        model: Model,
        count: usize,
        beliefs: bool,
        expected_reward: bool,
        horizon: Option<u64>,
    ) -> PyResult<Self> {
        let make = || match model.pomdp() {
            Ok(pomdp) => {
                let hidden = Hidden::new(&model, beliefs, expected_reward)?;
                Ok((World::Hidden(hidden.into()), pomdp.actions().len(), beliefs))
            }
            Err(_) => {
                model.problem().map(|p| (World::Continuous(p.clone()), p.mdp().actions(), true))
            }
        };
        let (world, actions, dense) = make().map_err(exception)?;
        let size = model.space().map_err(exception)?.dimension();
        let most = MOST_NUMBERS / size.max(32);
        if count > most {
            return Err(refusal(format!("this model is limited to {most} environments")));
        }
        let (width, horizon) = (dense.then_some(size), horizon.unwrap_or(u64::MAX));
        let (episodes, spare) = Default::default();
        Ok(Self { world, actions, width, horizon, count, episodes, spare })
    }

    fn __deepcopy__(&self, _memo: &Bound<PyAny>) -> Self {
        self.clone()
    }

    /// How many values the raw observation can take.
    fn signals(&self) -> usize {
        let World::Hidden(hidden) = &self.world else { return 0 };
        hidden.model.observations().len() + hidden.model.starts().len()
    }

    fn reset(&mut self, seed: u64) {
        let begin = |index| {
            let mut episode = Episode {
                rng: Rng::stream(seed, "environment", index as u64),
                point: Vector::default(),
                state: 0,
                observation: 0,
                steps: 0,
                reward: 0.0,
                terminated: false,
                truncated: false,
            };
            self.world.restart(&mut episode);
            episode
        };
        self.episodes = (0..self.count).map(begin).collect();
    }

    /// Takes the action, if there is one, in the only episode. Returns what the agent sees, the
    /// reward, whether it has terminated or been truncated, the state and the raw observation.
    fn step<'py>(&mut self, py: Python<'py>, action: Option<i64>) -> PyResult<Bound<'py, PyTuple>> {
        self.check(&[action.unwrap_or(0)])?;
        let episode = &mut self.episodes[0];
        if let Some(action) = action {
            self.world.step(episode, action as usize, self.horizon, &mut self.spare);
        }
        let seen = match self.width {
            Some(width) => PyArray1::from_slice(py, &episode.point.to_dense(width)).into_any(),
            None => episode.observation.into_bound_py_any(py)?,
        };
        let Episode { reward, terminated, truncated, state, observation, .. } = *episode;
        (seen, reward, terminated, truncated, state, observation).into_pyobject(py)
    }

    /// Likewise for every episode, as arrays. One that has ended starts again in place of a step.
    fn step_all<'py>(
        &mut self,
        py: Python<'py>,
        actions: Option<PyReadonlyArray1<i64>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        if let Some(actions) = actions {
            let actions = actions.as_slice()?.to_vec();
            self.check(&actions)?;
            py.detach(|| {
                for (episode, action) in self.episodes.iter_mut().zip(actions) {
                    if episode.terminated || episode.truncated {
                        self.world.restart(episode);
                    } else {
                        self.world.step(episode, action as usize, self.horizon, &mut self.spare);
                    }
                }
            });
        }
        let all = || self.episodes.iter();
        let observations = || PyArray1::from_iter(py, all().map(|e| e.observation as i64));
        let seen = match self.width {
            Some(width) => {
                let dense = PyArray2::<f64>::zeros(py, [self.episodes.len(), width], false);
                for (row, episode) in dense.readwrite().as_slice_mut()?.chunks_mut(width).zip(all())
                {
                    episode.point.iter().for_each(|(index, x)| row[index] = x);
                }
                dense.into_any()
            }
            None => observations().into_any(),
        };
        let rewards = PyArray1::from_iter(py, all().map(|e| e.reward));
        let terminated = PyArray1::from_iter(py, all().map(|e| e.terminated));
        let truncated = PyArray1::from_iter(py, all().map(|e| e.truncated));
        let states = PyArray1::from_iter(py, all().map(|e| e.state as i64));
        (seen, rewards, terminated, truncated, states, observations()).into_pyobject(py)
    }
}
