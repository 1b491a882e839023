---- MODULE BoundedBufferBroken ----
\* The bug: a consumer that wakes does not look at the queue again, and another may have emptied it.
\* This file has no translation, which `primed` does not need.
EXTENDS Naturals, Sequences, TLC
CONSTANTS Producers, Consumers, Capacity, Free

(* --algorithm BoundedBuffer {
  variables queue = <<>>, lock = Free, asleep = {};

  define {
    Fits == Len(queue) <= Capacity
    SomeoneIsAwake == asleep # Producers \cup Consumers
  }

  macro acquire() { await lock = Free; lock := self }

  \* Whoever changes the queue wakes everyone, since producers and consumers sleep on the same condition.
  macro release() { asleep := {} || lock := Free }

  procedure wait() {
    Sleep:  asleep := asleep \cup {self} || lock := Free;
    Wake:+  await self \notin asleep;
            acquire();
            return
  }

  fair process (Producer \in Producers) {
    Offer:+ while (TRUE) {
              acquire();
    Room:     while (Len(queue) = Capacity) { call wait() };
    Put:      queue := Append(queue, "item");
              release()
            }
  }

  fair process (Consumer \in Consumers) {
    Ask:+   while (TRUE) {
              acquire();
    Stock:    if (queue = <<>>) { call wait() };
    Take:     assert queue # <<>>;
              queue := Tail(queue);
              release()
            }
  }
} *)

Flows == []<>(\E c \in Consumers : pc[c] = "Take")
====
