from contract import Case

RESPONSES, AZURE, CLAUDE, GEMINI = "Responses", "Azure OpenAI", "Anthropic Messages", "Gemini"


def plain(built_with, shape, program, api, steps=2):
    return Case(built_with, shape, f"providers:{program}", "program " * steps, api)


def langchain(shape, program, api):
    return Case("LangGraph", shape, f"providers:{program}", "assistant assistant", api)


CASES = [
    plain("Plain Python", "`previous_response_id`", "responses_chained", RESPONSES, 3),
    plain("Plain Python", "streamed", "responses_streamed", RESPONSES, 3),
    plain("Plain Python", "encrypted reasoning", "responses_by_hand", RESPONSES),
    plain("Plain Python", "item references", "responses_by_reference", RESPONSES),
    plain("Plain Python", "a deployment", "azure", AZURE),
    plain("Plain Python", "streamed", "azure_streamed", AZURE),
    plain("Plain Python", "thinking", "claude", CLAUDE),
    plain("Plain Python", "streamed", "claude_streamed", CLAUDE),
    plain("Plain Python", "automatic function calling", "gemini", GEMINI),
    plain("Plain Python", "async and streamed", "gemini_streamed", GEMINI),
    langchain("reasoning, streamed", "langchain_responses", RESPONSES),
    langchain("`use_previous_response_id`", "langchain_chained", RESPONSES),
    langchain("thinking, streamed", "langchain_claude", CLAUDE),
    langchain("thought signatures", "langchain_gemini", GEMINI),
    plain("litellm", "async", "litellm_openai", "Chat Completions"),
    plain("litellm", "streamed", "litellm_claude", CLAUDE),
    plain("litellm", "async and streamed", "litellm_gemini", GEMINI),
]
