import importlib

import pytest
from playwright.async_api import expect

from tests.fakes.registration import PENDING, approved, registration
from tests.world import ANN, ANN_WX, APP, MODEL_KEY, until

pytestmark = pytest.mark.browser


async def test_three_steps_lead_from_nothing_to_a_reply_on_the_phone(world, visit):
    world.settings = {"language": "en", "console": {"port": 0}}
    await world.start()
    page = await visit()
    model, app = page.locator("#model"), page.locator("#app")

    await model.get_by_label("Provider", exact=False).first.select_option("custom")
    await model.get_by_label("Base URL").fill(world.model.url)
    await model.get_by_label("API key").fill("a-wrong-key")
    await model.get_by_role("button", name="Test and save").click()
    await expect(model.get_by_role("alert")).to_contain_text("key")
    await expect(model.get_by_label("Base URL")).to_have_value(world.model.url)
    await model.get_by_label("API key").fill(MODEL_KEY)
    await model.get_by_role("button", name="List its models").click()
    await model.get_by_label("Models on offer: 2").fill("two")
    await page.keyboard.press("Enter")
    await expect(model).to_contain_text("In use: custom/two")

    await app.get_by_text("More options").click()
    await app.get_by_label("The platform's address").fill(world.wechat.url)
    await app.get_by_role("button", name="Scan with WeChat").click()
    code = await world.wechat.qr(30)
    await expect(app.get_by_role("img", name="QR code")).to_be_visible()
    world.wechat.scan(code, verify_code="4821")
    await app.get_by_label("The digits that your phone shows").fill("1111")
    await page.keyboard.press("Enter")
    await app.get_by_label("Those were not the digits").fill("4821")
    await page.keyboard.press("Enter")
    world.token = await world.wechat.confirm(code, ANN_WX, 30)
    await expect(app.get_by_text("Connected", exact=True)).to_be_visible()

    assert await world.ask("ping-1", ANN_WX) == "pong-1."
    await page.get_by_role("link", name="Go to the overview").click()
    await expect(page.get_by_role("main")).to_contain_text("Nothing needs you")
    assert world.read("ui-token") not in world.log()


async def test_a_scan_with_feishu_connects_it_and_greets_the_owner(world, visit):
    world.settings["bots"]["assistant"] = {}
    await world.start_inside()  # The vendor's SDK can be given a fake only within this process.
    page = await visit("/setup")
    await page.get_by_text("更多选项").click()
    await page.get_by_label("平台地址").fill(world.feishu.url)
    importlib.import_module("lark_oapi")  # On a busy machine this takes longer than a page is waited for.
    with registration(*[answer := dict(PENDING)] * 60, interval=1) as hosts:
        await page.get_by_role("button", name="用飞书扫码").click()
        await expect(page.get_by_role("img", name="二维码")).to_be_visible()
        answer.clear()
        answer.update(approved(APP, ANN))
        await expect(page.get_by_text("已连接", exact=True)).to_be_visible()
    assert set(hosts) == {"127.0.0.1"}
    assert "已经连上了" in (await until(world.shown))[0]


async def test_a_pasted_token_logs_in_and_logging_out_ends_it(world, page):
    await world.start()
    await page.goto(url := world.read("homing.url"))
    await page.get_by_label("令牌").fill("不是令牌")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("令牌不对")
    await page.get_by_label("令牌").fill(world.read("ui-token"))
    await page.keyboard.press("Enter")
    await page.get_by_role("button", name="English").click()
    await page.get_by_role("button", name="Log out").click()
    await page.wait_for_url("**/login")
    await page.goto(url)
    await expect(page.get_by_role("button", name="Log in")).to_be_visible()
