//! The real heap at one hold. Each object is read once, so that every look at it agrees.

use hangproof_trace::fact::{self, ClassId, Datum, Fact, ObjectId, PAGE, Statics};
use hangproof_trace::question::Question;
use rustc_hash::FxHashMap;

use crate::ask;
use crate::link::{SharedLink, entry, wrong_answer};
use crate::{Refusal, refusal};

/// The most objects in one answer.
const BATCH: u32 = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Holder {
    Object(ObjectId),
    Statics(ClassId),
}

/// A field or an array element of the real heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub holder: Holder,
    pub slot: u32,
}

impl Location {
    pub fn of(object: ObjectId, slot: u32) -> Location {
        Location { holder: Holder::Object(object), slot }
    }
}

pub struct Object {
    pub class: ClassId,
    pub mirrored: Option<ClassId>,
    /// The number of elements or fields.
    pub length: u32,
    /// The fields, or the first page of elements.
    cells: Box<[Datum]>,
}

pub struct Snapshot {
    link: SharedLink,
    objects: Vec<Option<Object>>,
    pages: FxHashMap<(ObjectId, u32), Vec<Datum>>,
    statics: FxHashMap<ClassId, Statics>,
    /// The last reference that was read from an object, and the class and slot that held it.
    last_link: Option<(ObjectId, ClassId, u32)>,
    /// How many objects were fetched by following each field to an object of the holder's own class.
    followed: FxHashMap<(ClassId, u32), u32>,
    /// What was read only after the thread's release, and so may be newer than the hold.
    late: Footprint,
}

/// Parts of the heap, without their values.
#[derive(Clone, Default)]
pub struct Footprint {
    objects: Vec<ObjectId>,
    pages: Vec<(ObjectId, u32)>,
    statics: Vec<ClassId>,
}

impl Footprint {
    /// About how many objects take as long to read.
    pub fn cost(&self) -> usize {
        const COST_OF_A_QUESTION: usize = 16;
        self.objects.len() + COST_OF_A_QUESTION * (self.pages.len() + self.statics.len())
    }
}

impl Snapshot {
    pub(super) fn new(link: SharedLink) -> Snapshot {
        let (objects, pages, statics, last_link, followed, late) = Default::default();
        Snapshot { link, objects, pages, statics, last_link, followed, late }
    }

    #[inline]
    pub fn object(&mut self, id: ObjectId) -> Result<&Object, Refusal> {
        if !matches!(self.objects.get(id.0 as usize), Some(Some(_))) {
            self.fetch_object(id)?;
        }
        let object = self.objects.get(id.0 as usize).and_then(Option::as_ref);
        object.ok_or_else(|| refusal!("an object that it uses has been collected"))
    }

    /// Reads ahead along a field that keeps being followed, twice as far each time.
    fn fetch_object(&mut self, id: ObjectId) -> Result<(), Refusal> {
        let link = self.last_link.filter(|&(target, ..)| target == id).map(|(_, class, slot)| (class, slot));
        let count = link.and_then(|link| self.followed.get(&link).copied()).unwrap_or(0);
        let question = match link {
            Some((_, slot)) if count >= 8 => Question::Chain { start: id, slot, count: count.min(BATCH) },
            _ => Question::Objects(vec![id]),
        };
        let fetched = self.fetch_objects(question.clone()).or_else(|refusal| match question {
            Question::Chain { .. } => self.fetch_objects(Question::Objects(vec![id])),
            _ => Err(refusal),
        })?;
        let class = self.objects.get(id.0 as usize).and_then(Option::as_ref).map(|object| object.class);
        if let Some(link) = link.filter(|&(holder, _)| class == Some(holder)) {
            self.followed.insert(link, count + fetched);
        }
        Ok(())
    }

    fn fetch_objects(&mut self, question: Question) -> Result<u32, Refusal> {
        let facts = self.link.ask(question)?;
        let (count, is_late) = (facts.len() as u32, self.link.was_late());
        for fact in facts {
            let Fact::Object(fact::Object { id, class, mirrored, body }) = fact else { return Err(wrong_answer()) };
            let (length, cells) = match body {
                fact::Body::Fields(fields) => (fields.len() as u32, fields),
                fact::Body::Array { length, first_page } => (length, first_page),
            };
            if let unread @ None = entry(&mut self.objects, id.0)? {
                *unread = Some(Object { class, mirrored, length, cells: cells.into() });
                self.late.objects.extend(is_late.then_some(id));
            }
        }
        Ok(count)
    }

    #[inline]
    pub fn datum(&mut self, Location { holder, slot }: Location) -> Result<Datum, Refusal> {
        let id = match holder {
            Holder::Object(id) => id,
            Holder::Statics(class) => {
                return self.statics(class)?.values.get(slot as usize).copied().ok_or_else(wrong_answer);
            }
        };
        let object = self.object(id)?;
        let Some(&datum) = object.cells.get(slot as usize) else { return self.paged(id, slot) };
        if let Datum::Object(target) = datum {
            self.last_link = Some((target, object.class, slot));
        }
        Ok(datum)
    }

    fn paged(&mut self, array: ObjectId, index: u32) -> Result<Datum, Refusal> {
        let page = index / PAGE;
        if !self.pages.contains_key(&(array, page)) {
            let elements = ask!(self.link, Question::Page { array, page }, Page)?;
            self.pages.insert((array, page), elements);
            self.late.pages.extend(self.link.was_late().then_some((array, page)));
        }
        self.pages[&(array, page)].get((index % PAGE) as usize).copied().ok_or_else(wrong_answer)
    }

    #[inline]
    pub(super) fn statics(&mut self, class: ClassId) -> Result<&Statics, Refusal> {
        if !self.statics.contains_key(&class) {
            let statics = ask!(self.link, Question::Statics(class), Statics)?;
            self.statics.insert(class, statics);
            self.late.statics.extend(self.link.was_late().then_some(class));
        }
        Ok(&self.statics[&class])
    }

    /// Reads many objects with few questions. Any that cannot be read is left out.
    pub fn fetch(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        let ids: Vec<ObjectId> = ids.into_iter().filter(|&id| self.fetched(id).is_none()).collect();
        let _ = self.read_objects(&ids);
    }

    pub fn fetched(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(id.0 as usize)?.as_ref()
    }

    /// Those that have been read at this hold.
    pub fn known_objects(&self) -> Vec<ObjectId> {
        (0..).map(ObjectId).zip(&self.objects).filter(|(_, object)| object.is_some()).map(|(id, _)| id).collect()
    }

    /// All that has been read at this hold, or since.
    pub fn footprint(&self) -> Footprint {
        let (pages, statics) = (self.pages.keys().copied().collect(), self.statics.keys().copied().collect());
        Footprint { objects: self.known_objects(), pages, statics }
    }

    pub(super) fn read(&mut self, Footprint { objects, pages, statics }: Footprint) -> Result<(), Refusal> {
        self.read_objects(&objects)?;
        for (array, page) in pages {
            let _ = self.paged(array, page * PAGE);
        }
        statics.into_iter().try_for_each(|class| self.statics(class).map(drop))
    }

    pub(super) fn read_objects(&mut self, ids: &[ObjectId]) -> Result<(), Refusal> {
        ids.chunks(BATCH as usize).try_for_each(|ids| self.fetch_objects(Question::Objects(ids.to_vec())).map(drop))
    }

    /// Pages and statics could wait until they are needed, but a saved trace must hold them all.
    pub(super) fn read_again(&mut self) -> Result<(), Refusal> {
        let footprint = std::mem::replace(self, Snapshot::new(self.link.clone())).footprint();
        self.read(footprint)
    }

    pub(super) fn has_late_values(&self) -> bool {
        self.late.cost() > 0
    }

    pub(super) fn forget_late_values(&mut self) {
        let Footprint { objects, pages, statics } = std::mem::take(&mut self.late);
        objects.into_iter().for_each(|id| self.objects[id.0 as usize] = None);
        pages.iter().for_each(|page| drop(self.pages.remove(page)));
        statics.iter().for_each(|class| drop(self.statics.remove(class)));
        self.followed.clear();
    }
}
