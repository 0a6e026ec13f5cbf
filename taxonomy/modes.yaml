# Codes follow Who&When Pro (arXiv 2607.09996). Raise the version when a mode's meaning changes:
# every dataset row stores it.
version: 1

families:
  P: Perception
  R: Reasoning
  PL: Planning
  A: Action
  V: Verification
  C: Coordination

modes:
  - code: P.1
    name: Visual misidentification
    description: The agent misreads what an image shows, such as an object, a piece of text or a value on a chart.
    boundary: The image is in front of the agent. Seeing the right thing and pointing elsewhere is P.2; a claim with no image behind it is R.1.
    example: The bar for March reaches 40, and the agent reads it as 60.

  - code: P.2
    name: Grounding error
    description: The agent knows what it is after in an image or on a screen, and points at the wrong place.
    boundary: Only the location is wrong. Mistaking what is shown is P.1; a wrong argument that is not a location is A.1.
    example: The agent says it will press Save and clicks the coordinates of Cancel.

  - code: R.1
    name: Hallucination
    description: The agent states as fact something that none of its observations supports.
    boundary: The claim has no source in the run. A badly computed number is R.3, an outdated fact is V.1, and a wrong value passed to a tool is A.1.
    example: The search result says the bridge opened in 1932, and the agent reports 1928.

  - code: R.2
    name: Reasoning error
    description: The agent has the right facts and draws a wrong conclusion from them in one step.
    boundary: Mending that one inference would save the run. The right operation done badly is R.3; aiming at another question is R.4.
    example: Told that Ana has 5 fewer than Ben's 12, the agent adds and gets 17.

  - code: R.3
    name: Calculation error
    description: The agent chooses the right operation and gets the arithmetic, count, unit conversion or rounding wrong.
    boundary: The agent worked the number out itself. Choosing the wrong operation is R.2; misreporting a number that it was given is R.1.
    example: The agent writes 48 + 37 = 75.

  - code: R.4
    name: Task misunderstanding
    description: The agent solves a different problem from the one that was set.
    boundary: No local fix would help, since the target is wrong from the outset. Starting on the right target and leaving it is PL.2.
    example: Asked how many eggs are left, the agent works out how many were sold.

  - code: PL.1
    name: Ineffective planning
    description: The agent understands the goal and adopts a plan that cannot reach it.
    boundary: The plan would fail even if each part were done well. A wrong goal is R.4; a sound plan given to the wrong agent is C.1.
    example: To find a price from 2019, the agent plans to read only today's catalogue.

  - code: PL.2
    name: Goal drift
    description: The agent starts on the right goal and wanders to another.
    boundary: Earlier steps show that the task was understood, which sets it apart from R.4. Losing one fact while keeping the goal is V.1.
    example: While looking for a film's director, the agent turns to listing the lead actor's awards.

  - code: A.1
    name: Tool parameter error
    description: The agent calls the right tool with wrong or missing arguments.
    boundary: The tool exists and the call can be parsed. A tool that does not exist is A.2, broken syntax is A.3, and a handoff to the wrong agent is C.1.
    example: Asked about order 4817, the agent calls get_order(id=4871).

  - code: A.2
    name: Hallucinated tool or action
    description: The agent calls a tool, or takes an action, that does not exist.
    boundary: The name is not among those offered. A real tool called badly is A.1; an invented fact is R.1.
    example: Offered only search and calculate, the agent calls fetch_invoice.

  - code: A.3
    name: Output format error
    description: The agent's output has the wrong form or syntax for whatever reads it.
    boundary: The content would do if it were written properly. A well-formed call with wrong values is A.1.
    example: Told to reply in JSON, the agent replies in prose and the next stage cannot parse it.

  - code: A.4
    name: Premature termination
    description: The agent stops, or ends the whole run, before the job is done.
    boundary: Work that the answer depends on is still to do. Finishing the work and only skipping the check is V.2; passing it to the wrong agent is C.1.
    example: The agent looks up the unit price and gives it as the total, without multiplying by the quantity.

  - code: A.5
    name: Looping
    description: The agent repeats an action that brings no progress.
    boundary: Nothing changes between the tries. Varied steps along a hopeless route are PL.1.
    example: The agent sends the same failing search again until its turns run out.

  - code: V.1
    name: Context loss
    description: The agent forgets an earlier fact or constraint, or uses one that has been superseded.
    boundary: The agent had the information earlier in the run. A value with no source is R.1; passing over what a teammate has just said is C.2.
    example: The customer moved the trip to Friday, and the agent books the original Tuesday.

  - code: V.2
    name: Inadequate verification
    description: The agent skips a check that was called for, passes a wrong result, or "corrects" a right one.
    boundary: The fault is in the checking. Giving up one's own answer because a peer disagrees is C.3; stopping with work still to do is A.4.
    example: The reviewer rejects the correct total of 85 and tells the team to use 95.

  - code: C.1
    name: Delegation error
    description: The agent gives work to the wrong agent, or takes over a role that is another's.
    boundary: The choice of who acts is wrong. Choosing to finish is A.4; the right agent told too little is C.2.
    example: The triage agent hands a refund request to the sales agent.

  - code: C.2
    name: Communication failure
    description: The agent withholds what another agent needs, or ignores what another agent said.
    boundary: The information exists and does not cross between agents. Losing one's own earlier context is V.1; passing on an invented fact is R.1.
    example: The researcher learns that the prices are in euros and passes on only the numbers.

  - code: C.3
    name: Over-reliance on other agents
    description: The agent drops its own sound answer for a peer's worse one.
    boundary: The agent had the better answer first. Approving a wrong result with no answer of its own is V.2.
    example: The solver has 72, a peer says 68 with no argument, and the solver switches to 68.
