"""Finds the names of patients, relatives and staff.

Many surnames also begin clinical terms (高热, 黄疸, 白细胞), so patterns with a weaker cue constrain the name more.
"""

import re
from collections.abc import Iterable, Iterator

from yibi.deidentification.name_matching import is_ordinary_text, overlaps_ordinary_word
from yibi.text.segmentation import tag_parts_of_speech
from yibi.text.slots import LabeledSpan

_UNAMBIGUOUS_SURNAMES = (
    "王李张刘陈杨赵吴徐孙胡朱郭何罗郑梁谢宋唐许韩冯邓曹彭肖萧潘袁蔡蒋杜魏吕丁沈姚卢姜崔钟谭陆汪范廖贾韦邹孟熊秦邱"
    "尹薛闫阎侯陶贺顾郝龚邵钱覃戴莫孔汤赖樊殷倪俞鲁葛伍聂柴翟焦祝邢岳裴邬詹耿庞舒阮柯纪梅凌靳涂苗欧傅董林苏江"
    "霍虞蒲鲍滕穆卞岑褚窦邝佟冉郁喻祁阚臧芮晏瞿缪娄卓蔺屠奚闵荀邰郜苑栾宓仇冼谌禹隋"
)
_AMBIGUOUS_SURNAMES = (
    "黄高周马于曾田余叶程任金石夏付方白段雷黎史龙毛万严武向常温康施文牛洪齐易乔安颜庄章兰申尚关左包甘宁符代成单"
    "季毕童盛游辛管时房查路古连华全应项向米费蓝席卫车吉艾景党宫卜冷麦边姬农柳谷曲解牟尤饶迟桑沙丛官甄商池明"
)
_COMPOUND_SURNAMES = (
    "欧阳|司马|上官|诸葛|东方|皇甫|尉迟|公孙|慕容|司徒|令狐|夏侯|宇文|长孙|端木|轩辕|南宫|西门|独孤|闻人"
)
_GIVEN_NAME_CHARACTERS = (
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀兰霞平刚桂英华玉萍红玲芬燕彬鹏辉建国志文晓春梅海云峰波宁龙林飞鑫宇浩凯俊"
    "健帆旭斌琳雪婷慧莉倩颖洁丹琴凤珍淑德福贵荣富财祥瑞庆永金银山江河民生成东忠孝义礼智信仁光亮新立卫学家宝天小"
    "思雨欣怡佳嘉子梓涵轩睿泽博晨阳诗梦瑶琪萱妍悦乐安康兴旺昌盛振宏鸿洪广世长元友才顺喜美爱香花菊莲翠素惠秋冬青"
    "松柏毅锋钢铁兵武斐璐薇蕾媛婉娇娥姣君琦玮璇瑜珊珠彩月星晶莹蓉茜芝芹苗菲萌晖昊辰航哲豪威坤栋楠森源清润良善贤"
    "培继传远达亚奇胜利根树大丰满秉承启耀锦雅若紫然铭凡"
)
# Ordinary words that start with a surname and often follow a cue.
_EXCLUDED_WORDS = (
    "张[口力开嘴]|陈[旧述诉皮]|谢[绝谢旺]|胡[言须]|何[时种处]|许[多可]|罗[红哌氟音沙格库]|林[可格]|杜[冷绝]|苏[醒木]|顾[虑及]|"
    "潘生|唐[筛突]|丁[卡香苯]|孔[径隙洞]|汤[药剂]|焦[虑躁痂急]|舒[张适缓服芬普]|凌晨|梅[毒尼核花]|涂[片抹擦药]|郁[闷积]|"
    "霍[奇乱]|蒲公|窦[性道房丰]|鲁米|葛根|柴胡|熊去|吴茱|朱砂|范围|钟[点摆情]|陆续|韦[格尼]|莫[西沙名匹]|赖[诺氨脯]|殷红|纪[念律]|"
    "欧[洲美]|江[苏西]|孙[子女]|郑[重州]|王不|戴[口眼镜用]|彭[氏]|杨梅|董事|李斯|.氏|高[度热血压龄危位低大于达]|黄[疸染色体斑]|"
    "白[天色细蛋带]|周[身围期一二三四五六日末]|于[今昨晨我当本外*]|曾[于在因有行经]|常[规有感年]|全[身麻程天]|明[显确日天]|"
    "安[静返排全]|康复|方[可案向法]|成[功人年]|金[属黄]|文[化明]|严[重格密]|查[体房]|时[有间常]|余[无未]|向[患家上下]|"
    "任[何意]|马上|高[兴新清]|龙胆|代[诉述签]|应[用予]|管[床理]|左[侧右]|程[度序]|温[度水]|单[独侧位]|万[古]|安[宁康乐]"
)
_SURNAME = f"(?!{_EXCLUDED_WORDS})(?:{_COMPOUND_SURNAMES}|[{_UNAMBIGUOUS_SURNAMES}{_AMBIGUOUS_SURNAMES}])"
_STRICT_SURNAME = f"(?!{_EXCLUDED_WORDS})(?:{_COMPOUND_SURNAMES}|[{_UNAMBIGUOUS_SURNAMES}])"
_NAME_CHARACTER = "(?![因于诉系在的和与及为是已今现自曾无未有等来陪查主副医教护示男女签送代同告])[一-鿿]"
_TYPICAL_NAME = f"(?:{_SURNAME}[{_GIVEN_NAME_CHARACTERS}]{{1,2}})"
_PROBABLE_NAME = (
    f"(?:{_STRICT_SURNAME}(?:[{_GIVEN_NAME_CHARACTERS}]{{2}}|{_NAME_CHARACTER}[{_GIVEN_NAME_CHARACTERS}]"
    f"|(?:{_NAME_CHARACTER}){{1,2}})|{_TYPICAL_NAME})"
)
# 周** is a redacted name, but 肛周** is not.
_REDACTED_SURNAME = f"(?:{_STRICT_SURNAME}|(?:(?<![一-鿿a-z])|(?<=患者|患儿|家属|医师|医生)){_SURNAME})"
_LATIN_NAME = "[a-z]{2,20}(?: [a-z]{2,20}){0,2}"
_TRANSLITERATED_NAME = r"[一-鿿]{1,6}(?:[·•](?:(?![因于诉系在]|入院)[一-鿿]){1,6}){1,3}"

_PERSON_CUES = (
    "患者|病人|患儿|病儿|产妇|孕妇|死者|伤者|家属|父亲|母亲|丈夫|妻子|配偶|爱人|儿子|女儿|[长次]子|[长次]女|女婿|儿媳|孙[子女]|"
    "哥哥|姐姐|弟弟|妹妹|[其之][父母夫妻子女兄弟姐妹]|朋友|同事|邻居|护工|监护人|联系人|委托人|名叫|医师|医生|护士|主任|教授"
)
_ROLE_CUES = (
    "签名|签字|术者|主刀|助手|[一二]助|麻醉[师者]|医师|医生|护士|记录[者人]?|陈述[者人]|报告[者人]|审核[者人]?|"
    "检查者|操作者|主持人|参加人员|联系人"
)
# The end of a label, column name or role that introduces a staff member.
STAFF_FIELD_NAME = (
    "医[师生]|护[士师]|药师|技师|麻醉师|助产士|术者|主刀|助手|[一二三]助|(?:参加|抢救|手术|讨论)人员|"
    "(?:记录|书写|报告|审核|复核|核对|检查|检验|操作|执行|主持|录入|麻醉|送检)[者人]"
)
STAFF_TITLES = "副?主任|主治|住院医|副?教授|医[师生]|大夫|护士|护师|药师|技师|院长"
TITLES = f"{STAFF_TITLES}|博士|老师|先生|女士|小姐|阿姨|大[爷妈叔娘姐哥]|同志|老太|老伯|婆婆|奶奶|爷爷|叔叔|师傅"
_NON_NAME_WORDS = (
    "患者|病人|患儿|病儿|本人|家属|产妇|孕妇|[老中青少现今]年|[男女]性|性别|年[龄轻迈]|高龄|目前|不详|姓名|"
    ".{0,2}[岁婚族史要科]"
)
_DEMOGRAPHICS_LOOKAHEAD = r"(?=[, (]{1,3}(?:性别:?)?(?:[男女]性?(?:[, )。;]|\d|$)|\d{1,3}岁(?:[, )。;]|$)))"

_NAME_PATTERNS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in [
        rf"(?:姓 {{0,3}}名[: 为]{{1,3}}|姓名(?={_SURNAME}))(?!{_NON_NAME_WORDS})"
        rf"({_TRANSLITERATED_NAME}|{_LATIN_NAME}|[一-鿿](?:(?!性别|年龄|[男女]\W)[一-鿿x×*]){{1,3}})",
        rf"(?:{_ROLE_CUES}) ?: ?"
        rf"((?:(?:{_PROBABLE_NAME}|{_SURNAME}[一-鿿]{{1,2}}(?![一-鿿]))[、 /]{{0,2}}){{1,12}})",
        rf"(?:{_PERSON_CUES})[: (]?({_TRANSLITERATED_NAME}|{_TYPICAL_NAME})",
        rf"(?:^|(?<=[ ,。:;)])|(?<=患者|病人|患儿))(?!{_NON_NAME_WORDS})"
        rf"({_TRANSLITERATED_NAME}|{_SURNAME}[一-鿿]{{1,2}}){_DEMOGRAPHICS_LOOKAHEAD}",
        rf"(?:{_PERSON_CUES}|(?<![一-鿿]))[老小]((?![孔窦钟]){_STRICT_SURNAME})(?=[,。 诉因于今陪说])",
        r"(?<![a-z])(?:dr|mrs?|prof)\. ?([a-z]{2,20})",
        rf"(?:患者|病人|患儿)[: ,]?(?!{_NON_NAME_WORDS})([一-鿿]{{2,4}}|{_LATIN_NAME}){_DEMOGRAPHICS_LOOKAHEAD}",
        rf"(?=[{_UNAMBIGUOUS_SURNAMES}{_AMBIGUOUS_SURNAMES}司上诸东皇尉公慕令宇长端轩南西独闻])"
        rf"({_SURNAME}某{{1,2}}(?![些种个一医院])"
        rf"|{_REDACTED_SURNAME}(?:[x×*]{{2}}(?!\*)|[x×*](?:[{_GIVEN_NAME_CHARACTERS}]|(?=[,。 ])))"
        rf"|{_STRICT_SURNAME}[{_GIVEN_NAME_CHARACTERS}]{{2}}"
        rf"|(?:{_PROBABLE_NAME}|{_STRICT_SURNAME}|(?<![一-鿿]){_SURNAME}|(?<=[请经随由同与]){_SURNAME})(?={TITLES}))",
    ]
]
_SINGLE_NAME_PATTERN = re.compile(r"[a-z]{2,}(?: [a-z]+)*|[^、 /]+")


_STAFF_BEFORE_PATTERN = re.compile(
    rf"(?:{STAFF_FIELD_NAME}|主任|教授|护士长|(?<!患者|家属|本人|病人)签[名字]|记录|审核|麻醉)[: (\t]{{0,3}}$"
)
_STAFF_AFTER_PATTERN = re.compile(rf"[ (]?(?:{STAFF_TITLES}|查房|会诊|主刀)")
_LIST_SEPARATOR_PATTERN = re.compile("[、 /]{1,2}")
_MAX_CUE_LENGTH = 12
# Evidence that is too weak alone, but confirms an uncertain prediction of the recognizer.
_CUE_BEFORE_PATTERN = re.compile(f"(?:{_PERSON_CUES}|{STAFF_FIELD_NAME}|{_ROLE_CUES})[: (]?$")
_NAME_SHAPE_PATTERN = re.compile(f"{_STRICT_SURNAME}.?[{_GIVEN_NAME_CHARACTERS}].?")
_CUED_NAME_SHAPE_PATTERN = re.compile(f"(?!于){_SURNAME}..?")
_TITLE_PATTERN = re.compile(TITLES)


def find_person_names(text: str) -> Iterator[LabeledSpan]:
    """Yield the span of each person name that matches a pattern in normalized `text`. Spans may overlap."""
    for pattern in _NAME_PATTERNS:
        for match in pattern.finditer(text):
            for name_match in _SINGLE_NAME_PATTERN.finditer(text, *match.span(1)):
                if not is_ordinary_text(text, *name_match.span()):
                    yield LabeledSpan(*name_match.span(), "姓名")


def is_plausible_name(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is no ordinary word, and has a title, a cue or the characters of a name."""
    name = text[start:end]
    has_cue = _CUE_BEFORE_PATTERN.search(text, max(0, start - _MAX_CUE_LENGTH), start)
    has_evidence = (
        _TITLE_PATTERN.match(text, end)
        or _NAME_SHAPE_PATTERN.fullmatch(name)
        or (has_cue and _CUED_NAME_SHAPE_PATTERN.fullmatch(name))
    )
    return (
        bool(has_evidence) and len(name) in (2, 3) and name.isalpha() and not overlaps_ordinary_word(text, start, end)
    )


def classify_names(text: str, spans: Iterable[LabeledSpan]) -> Iterator[tuple[str, bool]]:
    """Yield `(name, is_staff)` for each name among the sorted `spans` of normalized `text`.

    A name is a staff member's if it adjoins a role or a title, or follows such a name in a list.
    """
    previous_staff_end = None
    for start, end, label in spans:
        if label == "姓名":
            is_staff = bool(
                _STAFF_BEFORE_PATTERN.search(text, max(0, start - _MAX_CUE_LENGTH), start)
                or _STAFF_AFTER_PATTERN.match(text, end)
                or (previous_staff_end and _LIST_SEPARATOR_PATTERN.fullmatch(text, previous_staff_end, start))
            )
            previous_staff_end = end if is_staff else None
            yield text[start:end], is_staff


def is_distinctive_name(name: str) -> bool:
    """Return whether `name` is a name in any context. 张力 and 安静 are also ordinary words."""
    words = tag_parts_of_speech(name)
    if len(words) > 1:
        return len(name) > 2 or re.match(_SURNAME, name) is not None
    return words[0][1].startswith("nr") and (len(name) > 2 or re.match(_STRICT_SURNAME, name) is not None)
