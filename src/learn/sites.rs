//! What an update needs to know of a state.

use crate::mdp::lanes::Lanes;
use crate::mdp::{Vector, View};

/// The anchors within the kernel's reach of a state, as (distance, anchor), nearest first.
pub type Near = [(f64, usize)];

#[derive(Default)]
pub struct Site {
    pub features: Vector,
    pub near: Vec<(f64, usize)>,
}

/// Many sites end to end, so that reaching one follows no pointer of its own.
pub struct Sites {
    /// Where each site's features and its near anchors begin, and then where the last ones end.
    starts: Vec<[u32; 2]>,
    blocks: Vec<u32>,
    lanes: Vec<Lanes>,
    near: Vec<(f64, usize)>,
}

impl Sites {
    pub fn new(sites: &[Site]) -> Self {
        let mut all =
            Self { starts: vec![[0; 2]], blocks: Vec::new(), lanes: Vec::new(), near: Vec::new() };
        for Site { features, near } in sites {
            all.blocks.extend_from_slice(&features.blocks);
            all.lanes.extend_from_slice(&features.lanes);
            all.near.extend_from_slice(near);
            all.starts.push([all.blocks.len() as u32, all.near.len() as u32]);
        }
        all
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn features(&self, node: usize) -> View<'_> {
        let range = self.starts[node][0] as usize..self.starts[node + 1][0] as usize;
        View { blocks: &self.blocks[range.clone()], lanes: &self.lanes[range] }
    }

    #[inline(always)]
    pub fn near(&self, node: usize) -> &Near {
        &self.near[self.starts[node][1] as usize..self.starts[node + 1][1] as usize]
    }
}
