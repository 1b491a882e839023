---- MODULE Lift ----
\* Processes, with fairness, macros and names that clash.
EXTENDS Naturals, Sequences, TLC
Floors == 1..2
(* --algorithm Lift
variables floor = 1, calls = {}, doors = [open |-> FALSE, cycles |-> 0];

define
  Idle == /\ calls = {}
          /\ ~doors.open
end define;

macro bump(counter, by) begin
  counter := (counter + by) % 2;
  assert counter < 2;
end macro;

procedure travel(goal) variable step = goal; begin
  Move:- while floor # goal do
           floor := IF floor < goal THEN floor + 1 ELSE floor - 1;
         end while;
         call halt();
         return;
end procedure;

procedure halt() begin
  Open:+ doors.open := TRUE || doors.cycles := 0;
  Shut:  doors.open := FALSE;
         return;
end procedure;

fair process Car = 0 variable goal \in Floors; begin
  Start: while TRUE do
           with next \in calls, far = next # floor do
             goal := next;
           end with;
           call travel(goal);
  Clear:   calls := calls \ {goal};
           if goal = 1 /\ \/ Idle
                          \/ doors.cycles = 0 then
             bump(doors.cycles, goal * 1);
           elsif goal = 2 then
             goto Start;
           end if;
         end while;
end process;

fair+ process Rider \in {10, 11} variables goal \in Floors, rides = goal - goal; begin
  Start: either calls := calls \cup {goal};
  Wait:         await floor = goal;
         or     skip;
         end either;
  Leave: rides := rides + 1;
end process;
end algorithm *)
\* BEGIN TRANSLATION (chksum(pcal) = "812dae6e" /\ chksum(tla) = "cb6bf7be")
\* Label Start of process Car at line 33 col 10 changed to Start_
\* Process variable goal of process Car at line 32 col 31 changed to goal_
\* Process variable goal of process Rider at line 48 col 44 changed to goal_R
CONSTANT defaultInitValue
VARIABLES pc, floor, calls, doors, stack

(* define statement *)
Idle == /\ calls = {}
        /\ ~doors.open

VARIABLES goal, step, goal_, goal_R, rides

vars == << pc, floor, calls, doors, stack, goal, step, goal_, goal_R, rides
        >>

ProcSet == {0} \cup ({10, 11})

Init == (* Global variables *)
        /\ floor = 1
        /\ calls = {}
        /\ doors = [open |-> FALSE, cycles |-> 0]
        (* Procedure travel *)
        /\ goal = [ self \in ProcSet |-> defaultInitValue]
        /\ step = [ self \in ProcSet |-> goal[self]]
        (* Process Car *)
        /\ goal_ \in Floors
        (* Process Rider *)
        /\ goal_R \in [{10, 11} -> Floors]
        /\ rides = [self \in {10, 11} |-> goal_R[self] - goal_R[self]]
        /\ stack = [self \in ProcSet |-> << >>]
        /\ pc = [self \in ProcSet |-> CASE self = 0 -> "Start_"
                                        [] self \in {10, 11} -> "Start"]

Move(self) == /\ pc[self] = "Move"
              /\ IF floor # goal[self]
                    THEN /\ floor' = (IF floor < goal[self] THEN floor + 1 ELSE floor - 1)
                         /\ pc' = [pc EXCEPT ![self] = "Move"]
                         /\ UNCHANGED << stack, step >>
                    ELSE /\ /\ stack' = [stack EXCEPT ![self] = << [ procedure |->  "halt",
                                                                     pc        |->  Head(stack[self]).pc ] >>
                                                                 \o Tail(stack[self])]
                            /\ step' = [step EXCEPT ![self] = Head(stack[self]).step]
                         /\ pc' = [pc EXCEPT ![self] = "Open"]
                         /\ floor' = floor
              /\ UNCHANGED << calls, doors, goal, goal_, goal_R, rides >>

travel(self) == Move(self)

Open(self) == /\ pc[self] = "Open"
              /\ doors' = [doors EXCEPT !.open = TRUE,
                                        !.cycles = 0]
              /\ pc' = [pc EXCEPT ![self] = "Shut"]
              /\ UNCHANGED << floor, calls, stack, goal, step, goal_, goal_R, 
                              rides >>

Shut(self) == /\ pc[self] = "Shut"
              /\ doors' = [doors EXCEPT !.open = FALSE]
              /\ pc' = [pc EXCEPT ![self] = Head(stack[self]).pc]
              /\ stack' = [stack EXCEPT ![self] = Tail(stack[self])]
              /\ UNCHANGED << floor, calls, goal, step, goal_, goal_R, rides >>

halt(self) == Open(self) \/ Shut(self)

Start_ == /\ pc[0] = "Start_"
          /\ \E next \in calls:
               LET far == next # floor IN
                 goal_' = next
          /\ /\ goal' = [goal EXCEPT ![0] = goal_']
             /\ stack' = [stack EXCEPT ![0] = << [ procedure |->  "travel",
                                                   pc        |->  "Clear",
                                                   step      |->  step[0],
                                                   goal      |->  goal[0] ] >>
                                               \o stack[0]]
          /\ step' = [step EXCEPT ![0] = goal'[0]]
          /\ pc' = [pc EXCEPT ![0] = "Move"]
          /\ UNCHANGED << floor, calls, doors, goal_R, rides >>

Clear == /\ pc[0] = "Clear"
         /\ calls' = calls \ {goal_}
         /\ IF goal_ = 1 /\ \/ Idle
                            \/ doors.cycles = 0
               THEN /\ doors' = [doors EXCEPT !.cycles = ((doors.cycles) + (goal_ * 1)) % 2]
                    /\ Assert((doors'.cycles) < 2, 
                              "Failure of assertion at line 15, column 3 of macro called at line 41, column 14.")
                    /\ pc' = [pc EXCEPT ![0] = "Start_"]
               ELSE /\ IF goal_ = 2
                          THEN /\ pc' = [pc EXCEPT ![0] = "Start_"]
                          ELSE /\ pc' = [pc EXCEPT ![0] = "Start_"]
                    /\ doors' = doors
         /\ UNCHANGED << floor, stack, goal, step, goal_, goal_R, rides >>

Car == Start_ \/ Clear

Start(self) == /\ pc[self] = "Start"
               /\ \/ /\ calls' = (calls \cup {goal_R[self]})
                     /\ pc' = [pc EXCEPT ![self] = "Wait"]
                  \/ /\ TRUE
                     /\ pc' = [pc EXCEPT ![self] = "Leave"]
                     /\ calls' = calls
               /\ UNCHANGED << floor, doors, stack, goal, step, goal_, goal_R, 
                               rides >>

Wait(self) == /\ pc[self] = "Wait"
              /\ floor = goal_R[self]
              /\ pc' = [pc EXCEPT ![self] = "Leave"]
              /\ UNCHANGED << floor, calls, doors, stack, goal, step, goal_, 
                              goal_R, rides >>

Leave(self) == /\ pc[self] = "Leave"
               /\ rides' = [rides EXCEPT ![self] = rides[self] + 1]
               /\ pc' = [pc EXCEPT ![self] = "Done"]
               /\ UNCHANGED << floor, calls, doors, stack, goal, step, goal_, 
                               goal_R >>

Rider(self) == Start(self) \/ Wait(self) \/ Leave(self)

Next == Car
           \/ (\E self \in ProcSet: travel(self) \/ halt(self))
           \/ (\E self \in {10, 11}: Rider(self))

Spec == /\ Init /\ [][Next]_vars
        /\ /\ WF_vars(Car)
           /\ WF_vars((pc[0] # "Move") /\ travel(0))
           /\ WF_vars(halt(0)) /\ SF_vars(Open(0))
        /\ \A self \in {10, 11} : SF_vars(Rider(self))

\* END TRANSLATION 
====
