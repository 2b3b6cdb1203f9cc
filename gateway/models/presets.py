"""The providers that are known by name, so that a key is enough."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    name: str
    label: str
    base_url: str
    key_variable: str | None = None  # The environment variable that usually holds its key.
    default_model: str | None = None
    needs_key: bool = True
    models_path: str = "/models"
    listed_prefix: str = ""  # What its list of models puts before each name.


PRESETS: Mapping[str, Preset] = {
    preset.name: preset
    for preset in (
        Preset("deepseek", "DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash"),
        Preset("qwen", "Qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen-plus"),
        Preset("kimi", "Kimi", "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", "kimi-k3"),
        Preset("glm", "GLM", "https://open.bigmodel.cn/api/paas/v4", "ZHIPUAI_API_KEY", "glm-5.3"),
        Preset("doubao", "Doubao", "https://ark.cn-beijing.volces.com/api/v3", "ARK_API_KEY"),
        Preset("minimax", "MiniMax", "https://api.minimaxi.com/v1", "MINIMAX_API_KEY", "MiniMax-M3"),
        Preset("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5.4-mini"),
        Preset(
            "gemini",
            "Gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "GEMINI_API_KEY",
            "gemini-3.8-flash",
            listed_prefix="models/",
        ),
        Preset("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        Preset(
            "modelflare",
            "Modelflare",
            "https://modelflare.dev/v1",
            "MODELFLARE_API_KEY",
            models_path="/models?scope=authorized",
        ),
        Preset("ollama", "Ollama", "http://localhost:11434/v1", needs_key=False),
        Preset("llamacpp", "llama.cpp", "http://127.0.0.1:8080/v1", needs_key=False),
    )
}
