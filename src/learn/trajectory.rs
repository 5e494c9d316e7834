//! Learning along a trajectory, by any [`Rule`].

use multiversion::multiversion;

use super::course::{Course, Site, Surveyor};
use super::driver::Learner;
use super::graph::END;
use super::parameters::Parameters;
use super::plan::Plan;
use super::rule::{Baseline, Rule, Spread, Step};
use crate::Rng;
use crate::mdp::lanes::{Lanes, WIDTH};
use crate::mdp::{Mdp, Simulator, Vector};

/// Where a trajectory stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Node(usize),
    /// Off the graph, at the state in this one of the two buffers.
    Buffer(usize),
    /// The episode has ended.
    End,
}

/// Moves along a [`Course`]: by table on its graph, and by the simulator off it.
struct Walker<'a> {
    course: &'a Course,
    simulator: Box<dyn Simulator + 'a>,
    surveyor: Surveyor<'a>,
    buffers: [(Vector, Site); 2],
    /// All features are 0 once the episode has ended.
    end: Site,
}

impl Walker<'_> {
    #[inline(always)]
    fn site(&self, place: Place) -> &Site {
        match place {
            Place::Node(node) => &self.course.sites[node],
            Place::Buffer(buffer) => &self.buffers[buffer % 2].1,
            Place::End => &self.end,
        }
    }

    /// The expected reward, and the successor drawn.
    #[inline(always)]
    fn step(&mut self, here: Place, action: usize, rng: &mut Rng) -> (f64, Place) {
        let graph = &self.course.graph;
        if let Place::Node(node) = here
            && let Some(row) = graph.first_row(node)
        {
            let (reward, outcome) = graph.successors.draw(row + action, rng.bits());
            let next = graph.successors.outcomes[outcome];
            return (reward, if next == END { Place::End } else { Place::Node(next as usize) });
        }
        self.simulate(here, action, rng)
    }

    #[inline(always)]
    fn simulate(&mut self, here: Place, action: usize, rng: &mut Rng) -> (f64, Place) {
        let (nodes, [first, second]) = (&self.course.graph.nodes, &mut self.buffers);
        let (state, (next, site), buffer) = match here {
            Place::Node(node) => (&nodes.states[node], first, 0),
            Place::Buffer(1) => (&second.0, first, 0),
            _ => (&first.0, second, 1),
        };
        let reward = self.simulator.reward(state, action);
        if !self.simulator.step(state, action, rng, next) {
            return (reward, Place::End);
        }
        if (self.course.rejoins || next.blocks.len() == 1)
            && let Some(node) = nodes.find(next)
        {
            return (reward, Place::Node(node));
        }
        self.surveyor.survey(next, site);
        (reward, Place::Buffer(buffer))
    }
}

pub struct Trajectory<'a> {
    plan: &'a Plan,
    rule: &'a dyn Rule,
    discount: f64,
    walker: Walker<'a>,
    parameters: Parameters,
    here: Place,
    action: usize,
    /// `Q_θ` and the behaviour policy in the next state.
    values: Vec<f64>,
    probabilities: Vec<f64>,
    cluster: Vector,
    rng: Rng,
}

impl<'a> Trajectory<'a> {
    pub fn new(
        mdp: &'a dyn Mdp,
        course: &'a Course,
        plan: &'a Plan,
        rule: &'a dyn Rule,
        parameters: Parameters,
        mut rng: Rng,
    ) -> Self {
        let (simulator, surveyor) = (mdp.simulator(), course.surveyor());
        let probabilities = plan.behaviour.initial(mdp.actions());
        Self {
            plan,
            rule,
            discount: mdp.discount(),
            walker: Walker {
                course,
                simulator,
                surveyor,
                buffers: Default::default(),
                end: Site::default(),
            },
            parameters,
            here: Place::Node(course.enter(false, &mut rng)),
            action: plan.behaviour.draw(&probabilities, &mut rng),
            values: vec![0.0; mdp.actions()],
            probabilities,
            cluster: Vector::default(),
            rng,
        }
    }
}

impl Learner for Trajectory<'_> {
    fn advance(&mut self, now: u64, steps: u64) {
        self.walker.surveyor.kernel = self.plan.kernel.map(|kernel| kernel.at(now));
        self.parameters.refresh(self.plan.step_size, self.discount);
        advance(self, steps);
    }

    fn read(&self, theta: &mut [f64]) {
        self.parameters.theta.flatten(theta);
    }

    fn counts(&self) -> Vec<f64> {
        self.parameters.counts()
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn advance(learner: &mut Trajectory, steps: u64) {
    let &mut Trajectory { plan, rule, discount, mut here, mut action, .. } = learner;
    let Trajectory { walker, parameters, values, probabilities, cluster, rng, .. } = learner;
    let (values, probabilities) = (&mut values[..], &mut probabilities[..]);
    let (course, behaviour, kernel) = (walker.course, &plan.behaviour, walker.surveyor.kernel);
    let (spread, baseline) = (rule.spread(), rule.baseline());
    for _ in 0..steps {
        let (reward, next) = walker.step(here, action, rng);
        let (site, mut ahead) = (walker.site(here), &walker.site(next).features);
        if spread == Spread::Cluster
            && let Some(drawn) = rng.pick(ahead.iter())
        {
            cluster.clear();
            cluster.add(drawn, 1.0);
            ahead = cluster;
        }
        parameters.theta.values(ahead, values);
        behaviour.respond(values, probabilities);
        let mut next_action = behaviour.draw(probabilities, rng);
        let taken = values[next_action];
        let target =
            rule.target(&Step { reward, discount, next: values, behaviour: probabilities, taken });

        // With the anchor as baseline, each component subtracts its own value as it is updated.
        let (error, own) = match baseline {
            Baseline::Visited => (target - parameters.theta.value(&site.features, action), false),
            Baseline::Anchor => (target, true),
        };
        let mut update = |block, weights| parameters.update(block, action, weights, error, own);
        match (spread, &kernel) {
            (Spread::Kernel, Some(kernel)) => {
                for &(distance, anchor) in
                    site.near.iter().take_while(|near| near.0 <= kernel.reach())
                {
                    update(anchor / WIDTH, Lanes::one(anchor % WIDTH, kernel.weight(distance)));
                }
            }
            (Spread::Cluster, _) => {
                if let Some(drawn) = rng.pick(site.features.iter()) {
                    update(drawn / WIDTH, Lanes::one(drawn % WIDTH, 1.0));
                }
            }
            _ => {
                for (block, weights) in site.features.by_block() {
                    update(block, weights);
                }
            }
        }
        parameters.follow_traces(error);

        // The coin ignores the state, and the target above used the true successor.
        let restarts = course.restart > 0.0 && rng.uniform() < course.restart;
        here = next;
        if restarts || next == Place::End {
            here = Place::Node(course.enter(restarts, rng));
            parameters.cut_traces();
            if !behaviour.is_fixed() {
                parameters.theta.values(&walker.site(here).features, values);
                behaviour.respond(values, probabilities);
                next_action = behaviour.draw(probabilities, rng);
            }
        }
        action = next_action;
    }
    (learner.here, learner.action) = (here, action);
}
