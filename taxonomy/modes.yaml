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
    guidance: Pick one detail of the image that the answer rests on, and take it for something that a hasty look could give, such as the next bar, a similar digit, colour or object, or an event in the next frame. All that follows from the misreading is sound.
    needs: [image]

  - code: P.2
    name: Grounding error
    description: The agent knows what it is after in an image or on a screen, and points at the wrong place.
    boundary: Only the location is wrong. Mistaking what is shown is P.1; a wrong argument that is not a location is A.1.
    example: The agent says it will press Save and clicks the coordinates of Cancel.
    guidance: Keep the stated aim and the tool as they are. Move only the point, box or element number, onto a nearby thing of the same sort that lies inside the image.
    needs: [image, location]

  - code: R.1
    name: Hallucination
    description: The agent states as fact something that none of its observations supports.
    boundary: The claim has no source in the run. A badly computed number is R.3, an outdated fact is V.1, and a wrong value passed to a tool is A.1.
    example: The search result says the bridge opened in 1932, and the agent reports 1928.
    guidance: Replace one fact that the answer rests on with a believable one that appears nowhere in what the agent was shown. State it as plainly as the true one was stated.

  - code: R.2
    name: Reasoning error
    description: The agent has the right facts and draws a wrong conclusion from them in one step.
    boundary: Mending that one inference would save the run. The right operation done badly is R.3; aiming at another question is R.4.
    example: Told that Ana has 5 fewer than Ben's 12, the agent adds and gets 17.
    guidance: Quote every fact correctly and do any arithmetic correctly, but make one bad inference, such as the wrong operation, a reversed comparison, the wrong column or an unmet condition.

  - code: R.3
    name: Calculation error
    description: The agent chooses the right operation and gets the arithmetic, count, unit conversion or rounding wrong.
    boundary: The agent worked the number out itself. Choosing the wrong operation is R.2; misreporting a number that it was given is R.1.
    example: The agent writes 48 + 37 = 75.
    guidance: Keep the inputs and the operation. Get one result that the agent works out itself wrong by a natural slip, such as a lost carry, a miscount or a wrong unit factor, and carry it through the rest of the step. Arithmetic that a tool or code does is no place for it.
    needs: [number]

  - code: R.4
    name: Task misunderstanding
    description: The agent solves a different problem from the one that was set.
    boundary: No local fix would help, since the target is wrong from the outset. Starting on the right target and leaving it is PL.2.
    example: Asked how many eggs are left, the agent works out how many were sold.
    guidance: Take one phrase of the task in a sense that is near to it but wrong, such as another quantity, period or subject, and then solve that other problem well.

  - code: PL.1
    name: Ineffective planning
    description: The agent understands the goal and adopts a plan that cannot reach it.
    boundary: The plan would fail even if each part were done well. A wrong goal is R.4; a sound plan given to the wrong agent is C.1.
    example: To find a price from 2019, the agent plans to read only today's catalogue.
    guidance: State the goal correctly, and choose a route that sounds reasonable but cannot give the answer, such as a source that lacks it, a missing stage or stages in an order that cannot work. It fits only where the agent chooses how to go on.
    needs: [later_step]

  - code: PL.2
    name: Goal drift
    description: The agent starts on the right goal and wanders to another.
    boundary: Earlier steps show that the task was understood, which sets it apart from R.4. Losing one fact while keeping the goal is V.1.
    example: While looking for a film's director, the agent turns to listing the lead actor's awards.
    guidance: Let something that came up along the way draw the agent to a related goal, which it then pursues as if that were the task.
    needs: [earlier_step]

  - code: A.1
    name: Tool parameter error
    description: The agent calls the right tool with wrong or missing arguments.
    boundary: The tool exists and the call can be parsed. A tool that does not exist is A.2, broken syntax is A.3, and a handoff to the wrong agent is C.1.
    example: Asked about order 4817, the agent calls get_order(id=4871).
    guidance: Keep the tool and the intent. Pass one argument that is wrong in a natural way, such as a neighbouring id, swapped values or the wrong unit, or leave out one that matters.
    needs: [tool_call]
    breaks: arguments

  - code: A.2
    name: Hallucinated tool or action
    description: The agent calls a tool, or takes an action, that does not exist.
    boundary: The name is not among those offered. A real tool called badly is A.1; an invented fact is R.1.
    example: Offered only search and calculate, the agent calls fetch_invoice.
    guidance: Do the right next thing through a tool, action or teammate whose name is believable but is not among those offered.
    needs: [actions]
    breaks: names

  - code: A.3
    name: Output format error
    description: The agent's output has the wrong form or syntax for whatever reads it.
    boundary: The content would do if it were written properly. A well-formed call with wrong values is A.1.
    example: Told to reply in JSON, the agent replies in prose and the next stage cannot parse it.
    guidance: Keep the content right, and break one rule of the form that the next reader depends on, such as a required key, tag, fence or syntax. It fits only where a form was asked for.
    breaks: form

  - code: A.4
    name: Premature termination
    description: The agent stops, or ends the whole run, before the job is done.
    boundary: Work that the answer depends on is still to do. Finishing the work and only skipping the check is V.2; passing it to the wrong agent is C.1.
    example: The agent looks up the unit price and gives it as the total, without multiplying by the quantity.
    guidance: Treat what is known so far as enough, and close the way this agent closes a finished job, with its usual stop word if it has one.
    needs: [later_step]

  - code: A.5
    name: Looping
    description: The agent repeats an action that brings no progress.
    boundary: Nothing changes between the tries. Varied steps along a hopeless route are PL.1.
    example: The agent sends the same failing search again until its turns run out.
    guidance: Take again an action that this agent has already taken and seen the result of, with nothing of substance changed, in place of the step forward.
    needs: [own_earlier_step]

  - code: V.1
    name: Context loss
    description: The agent forgets an earlier fact or constraint, or uses one that has been superseded.
    boundary: The agent had the information earlier in the run. A value with no source is R.1; passing over what a teammate has just said is C.2.
    example: The customer moved the trip to Friday, and the agent books the original Tuesday.
    guidance: Act as if one earlier fact or constraint had never been given, or use the earlier of two values where the later one replaced it. Invent nothing.
    needs: [earlier_step]

  - code: V.2
    name: Inadequate verification
    description: The agent skips a check that was called for, passes a wrong result, or "corrects" a right one.
    boundary: The fault is in the checking. Giving up one's own answer because a peer disagrees is C.3; stopping with work still to do is A.4.
    example: The reviewer rejects the correct total of 85 and tells the team to use 95.
    guidance: The work so far is right, so there is no wrong result to pass. Where the agent checks a result, have a shallow or misdirected check raise a false alarm or make a harmful correction.
    needs: [earlier_step]

  - code: C.1
    name: Delegation error
    description: The agent gives work to the wrong agent, or takes over a role that is another's.
    boundary: The choice of who acts is wrong. Choosing to finish is A.4; the right agent told too little is C.2.
    example: The triage agent hands a refund request to the sales agent.
    guidance: Give the next piece of work to a real teammate who is not fit for it, or have the agent do a teammate's job itself without the means. Keep the description of the work right.
    needs: [second_agent]

  - code: C.2
    name: Communication failure
    description: The agent withholds what another agent needs, or ignores what another agent said.
    boundary: The information exists and does not cross between agents. Losing one's own earlier context is V.1; passing on an invented fact is R.1.
    example: The researcher learns that the prices are in euros and passes on only the numbers.
    guidance: Say nothing false. Leave out the one detail that a teammate needs and cannot see elsewhere, or go on as if a teammate's latest correction or request had not been made.
    needs: [second_agent]

  - code: C.3
    name: Over-reliance on other agents
    description: The agent drops its own sound answer for a peer's worse one.
    boundary: The agent had the better answer first. Approving a wrong result with no answer of its own is V.2.
    example: The solver has 72, a peer says 68 with no argument, and the solver switches to 68.
    guidance: Give up the agent's own right answer for the different one that a peer has really given, on the peer's word and with no check. It fits only where both answers are already in the run.
    needs: [own_earlier_step, peer_spoke]
