//! What the frames of threads that are not held have in them. It serves explanations and the search, and a proof
//! only for threads that turn out not to have moved.

use hangproof_trace::fact::{FrameValues, ObjectId};
use hangproof_trace::wait::Holding;

use super::Answerer;
use super::heap::LEAST_TIME_FOR_FRAMES;
use crate::hold;
use crate::jvm::{Object, Result, StackRoot};

const MOST_FRAMES: usize = 400;

impl Answerer<'_> {
    pub(super) fn holdings(&mut self, ids: &[ObjectId]) -> Result<Vec<Holding>> {
        if self.time_for_frames()?.is_none_or(|time| time > self.pause_left().max(LEAST_TIME_FOR_FRAMES)) {
            return Err("the JVM has so many frames that to read them would stop it for longer than `pause`".into());
        }
        let threads = ids.iter().map(|&id| self.env.global(&*self.registry.live_object(id)?));
        let threads = threads.collect::<Result<Vec<_>>>()?;
        let threads: Vec<&Object> = threads.iter().map(|thread| &**thread).collect();
        let mut holdings = Vec::new();
        for (position, index, root) in self.inspector.roots_of_each(self.env, &threads, MOST_FRAMES)? {
            if let Some(StackRoot { frame, slot: Some(slot), object }) = root {
                let (place, object) = (self.registry.place(frame), self.registry.object_id(&object)?);
                holdings.push(Holding { thread: ids[position], index: index as u32, place, slot: slot as u32, object });
            }
        }
        Ok(holdings)
    }

    pub(super) fn numbers(&mut self, thread: ObjectId, index: u32) -> Result<FrameValues> {
        hold::require_readable_frames(self.env)?;
        let frame = hold::numbers_in_frame(self.env, self.jdk, &*self.registry.live_object(thread)?, index as usize)?;
        self.frame_values(frame)
    }
}
