---- MODULE Digits ----
\* Recursion, with every label added by the translator.
EXTENDS Naturals, Sequences, TLC
(* --algorithm Digits {
  variables number \in {7, 42, 905}, sum = 0, count;

  procedure add(rest = 0) variable digit = rest % 10; {
    if (rest = 0) return;
    sum := sum + digit;
    call add(rest \div 10);
    return
  }

  procedure length(n = 0) {
    if (n < 10) count := 1
    else { call length(n \div 10); count := count + 1 };
    return
  }

  {
    call add(number);
    call length(number);
    assert <<sum, count>> \in {<<7, 1>>, <<6, 2>>, <<14, 3>>};
    with (half = sum \div 2) sum := half;
    while (sum > 0) { sum := sum - 1; sum := sum \div 2 }
  }
} *)
\* BEGIN TRANSLATION (chksum(pcal) = "23b63ab3" /\ chksum(tla) = "27400ce2")
CONSTANT defaultInitValue
VARIABLES pc, number, sum, count, stack, rest, digit, n

vars == << pc, number, sum, count, stack, rest, digit, n >>

Init == (* Global variables *)
        /\ number \in {7, 42, 905}
        /\ sum = 0
        /\ count = defaultInitValue
        (* Procedure add *)
        /\ rest = 0
        /\ digit = rest % 10
        (* Procedure length *)
        /\ n = 0
        /\ stack = << >>
        /\ pc = "Lbl_6"

Lbl_1 == /\ pc = "Lbl_1"
         /\ IF rest = 0
               THEN /\ pc' = Head(stack).pc
                    /\ digit' = Head(stack).digit
                    /\ rest' = Head(stack).rest
                    /\ stack' = Tail(stack)
               ELSE /\ pc' = "Lbl_2"
                    /\ UNCHANGED << stack, rest, digit >>
         /\ UNCHANGED << number, sum, count, n >>

Lbl_2 == /\ pc = "Lbl_2"
         /\ sum' = sum + digit
         /\ rest' = (rest \div 10)
         /\ digit' = rest' % 10
         /\ pc' = "Lbl_1"
         /\ UNCHANGED << number, count, stack, n >>

add == Lbl_1 \/ Lbl_2

Lbl_3 == /\ pc = "Lbl_3"
         /\ IF n < 10
               THEN /\ count' = 1
                    /\ pc' = "Lbl_5"
                    /\ UNCHANGED << stack, n >>
               ELSE /\ /\ n' = (n \div 10)
                       /\ stack' = << [ procedure |->  "length",
                                        pc        |->  "Lbl_4",
                                        n         |->  n ] >>
                                    \o stack
                    /\ pc' = "Lbl_3"
                    /\ count' = count
         /\ UNCHANGED << number, sum, rest, digit >>

Lbl_4 == /\ pc = "Lbl_4"
         /\ count' = count + 1
         /\ pc' = "Lbl_5"
         /\ UNCHANGED << number, sum, stack, rest, digit, n >>

Lbl_5 == /\ pc = "Lbl_5"
         /\ pc' = Head(stack).pc
         /\ n' = Head(stack).n
         /\ stack' = Tail(stack)
         /\ UNCHANGED << number, sum, count, rest, digit >>

length == Lbl_3 \/ Lbl_4 \/ Lbl_5

Lbl_6 == /\ pc = "Lbl_6"
         /\ /\ rest' = number
            /\ stack' = << [ procedure |->  "add",
                             pc        |->  "Lbl_7",
                             digit     |->  digit,
                             rest      |->  rest ] >>
                         \o stack
         /\ digit' = rest' % 10
         /\ pc' = "Lbl_1"
         /\ UNCHANGED << number, sum, count, n >>

Lbl_7 == /\ pc = "Lbl_7"
         /\ /\ n' = number
            /\ stack' = << [ procedure |->  "length",
                             pc        |->  "Lbl_8",
                             n         |->  n ] >>
                         \o stack
         /\ pc' = "Lbl_3"
         /\ UNCHANGED << number, sum, count, rest, digit >>

Lbl_8 == /\ pc = "Lbl_8"
         /\ Assert(<<sum, count>> \in {<<7, 1>>, <<6, 2>>, <<14, 3>>}, 
                   "Failure of assertion at line 23, column 5.")
         /\ LET half == sum \div 2 IN
              sum' = half
         /\ pc' = "Lbl_9"
         /\ UNCHANGED << number, count, stack, rest, digit, n >>

Lbl_9 == /\ pc = "Lbl_9"
         /\ IF sum > 0
               THEN /\ sum' = sum - 1
                    /\ pc' = "Lbl_10"
               ELSE /\ pc' = "Done"
                    /\ sum' = sum
         /\ UNCHANGED << number, count, stack, rest, digit, n >>

Lbl_10 == /\ pc = "Lbl_10"
          /\ sum' = (sum \div 2)
          /\ pc' = "Lbl_9"
          /\ UNCHANGED << number, count, stack, rest, digit, n >>

(* Allow infinite stuttering to prevent deadlock on termination. *)
Terminating == pc = "Done" /\ UNCHANGED vars

Next == add \/ length \/ Lbl_6 \/ Lbl_7 \/ Lbl_8 \/ Lbl_9 \/ Lbl_10
           \/ Terminating

Spec == Init /\ [][Next]_vars

Termination == <>(pc = "Done")

\* END TRANSLATION 
====
