---- MODULE BoundedBuffer ----
\* Producers and consumers share a queue of fixed size, under a lock with one condition variable.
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
    Stock:    while (queue = <<>>) { call wait() };
    Take:     assert queue # <<>>;
              queue := Tail(queue);
              release()
            }
  }
} *)
\* BEGIN TRANSLATION (chksum(pcal) = "23655a93" /\ chksum(tla) = "e784fc70")
VARIABLES pc, queue, lock, asleep, stack

(* define statement *)
Fits == Len(queue) <= Capacity
SomeoneIsAwake == asleep # Producers \cup Consumers


vars == << pc, queue, lock, asleep, stack >>

ProcSet == (Producers) \cup (Consumers)

Init == (* Global variables *)
        /\ queue = <<>>
        /\ lock = Free
        /\ asleep = {}
        /\ stack = [self \in ProcSet |-> << >>]
        /\ pc = [self \in ProcSet |-> CASE self \in Producers -> "Offer"
                                        [] self \in Consumers -> "Ask"]

Sleep(self) == /\ pc[self] = "Sleep"
               /\ /\ asleep' = (asleep \cup {self})
                  /\ lock' = Free
               /\ pc' = [pc EXCEPT ![self] = "Wake"]
               /\ UNCHANGED << queue, stack >>

Wake(self) == /\ pc[self] = "Wake"
              /\ self \notin asleep
              /\ lock = Free
              /\ lock' = self
              /\ pc' = [pc EXCEPT ![self] = Head(stack[self]).pc]
              /\ stack' = [stack EXCEPT ![self] = Tail(stack[self])]
              /\ UNCHANGED << queue, asleep >>

wait(self) == Sleep(self) \/ Wake(self)

Offer(self) == /\ pc[self] = "Offer"
               /\ lock = Free
               /\ lock' = self
               /\ pc' = [pc EXCEPT ![self] = "Room"]
               /\ UNCHANGED << queue, asleep, stack >>

Room(self) == /\ pc[self] = "Room"
              /\ IF Len(queue) = Capacity
                    THEN /\ stack' = [stack EXCEPT ![self] = << [ procedure |->  "wait",
                                                                  pc        |->  "Room" ] >>
                                                              \o stack[self]]
                         /\ pc' = [pc EXCEPT ![self] = "Sleep"]
                    ELSE /\ pc' = [pc EXCEPT ![self] = "Put"]
                         /\ stack' = stack
              /\ UNCHANGED << queue, lock, asleep >>

Put(self) == /\ pc[self] = "Put"
             /\ queue' = Append(queue, "item")
             /\ /\ asleep' = {}
                /\ lock' = Free
             /\ pc' = [pc EXCEPT ![self] = "Offer"]
             /\ stack' = stack

Producer(self) == Offer(self) \/ Room(self) \/ Put(self)

Ask(self) == /\ pc[self] = "Ask"
             /\ lock = Free
             /\ lock' = self
             /\ pc' = [pc EXCEPT ![self] = "Stock"]
             /\ UNCHANGED << queue, asleep, stack >>

Stock(self) == /\ pc[self] = "Stock"
               /\ IF queue = <<>>
                     THEN /\ stack' = [stack EXCEPT ![self] = << [ procedure |->  "wait",
                                                                   pc        |->  "Stock" ] >>
                                                               \o stack[self]]
                          /\ pc' = [pc EXCEPT ![self] = "Sleep"]
                     ELSE /\ pc' = [pc EXCEPT ![self] = "Take"]
                          /\ stack' = stack
               /\ UNCHANGED << queue, lock, asleep >>

Take(self) == /\ pc[self] = "Take"
              /\ Assert(queue # <<>>, 
                        "Failure of assertion at line 39, column 15.")
              /\ queue' = Tail(queue)
              /\ /\ asleep' = {}
                 /\ lock' = Free
              /\ pc' = [pc EXCEPT ![self] = "Ask"]
              /\ stack' = stack

Consumer(self) == Ask(self) \/ Stock(self) \/ Take(self)

Next == (\E self \in ProcSet: wait(self))
           \/ (\E self \in Producers: Producer(self))
           \/ (\E self \in Consumers: Consumer(self))

Spec == /\ Init /\ [][Next]_vars
        /\ \A self \in Producers : /\ WF_vars(Producer(self))
                                   /\ SF_vars(Offer(self))
                                   /\ WF_vars(wait(self))
                                   /\ SF_vars(Wake(self))
        /\ \A self \in Consumers : /\ WF_vars(Consumer(self))
                                   /\ SF_vars(Ask(self))
                                   /\ WF_vars(wait(self))
                                   /\ SF_vars(Wake(self))

\* END TRANSLATION 

Flows == []<>(\E c \in Consumers : pc[c] = "Take")
====
