// The syntax of each value instruction, as the manual gives it.
#pragma once

#include <array>
#include <string_view>

namespace wf::recorder {

struct FormPattern {
  /// Expanded as a shell expands braces.
  std::string_view names;
  /// The result's type, then the sources'. `D` and `T` are the mnemonic's first and last type.
  std::string_view types;
  /// `$` stands for the mnemonic. Empty for `$ d, a, b, ...;`.
  std::string_view code;
};

// clang-format off
inline constexpr auto form_patterns = std::to_array<FormPattern>({
    {"{add,sub,mul.lo,mul.hi,div,rem,min,max}.{u,s}{16,32,64}", "T T T"},
    {"{add.sat,sub.sat,min.relu,max.relu}.s32", "T T T"},
    {"{add.u16x2,add.s16x2,{min,max}{.u16x2,.s16x2,.relu.s16x2}}", "T T T"},
    {"mul.wide.{u,s}16", "b32 T T"},
    {"mul.wide.{u,s}32", "b64 T T"},
    {"mad.wide.{u,s}16", "b32 T T b32"},
    {"mad.wide.{u,s}32", "b64 T T b64"},
    {"{mad.lo,mad.hi,sad}.{u,s}{16,32,64}", "T T T T"},
    {"{mad,mad24}.hi.sat.s32", "T T T T"},
    {"mul24.{lo,hi}.{u,s}32", "T T T"},
    {"mad24.{lo,hi}.{u,s}32", "T T T T"},
    {"{abs,neg}.s{16,32,64}", "T T"},
    {"{dp4a,dp2a.lo,dp2a.hi}.{u,s}32.{u,s}32", "b32 b32 b32 b32"},

    // The first instruction sets the carry flag, and the last one reads it.
    {"{add.cc,addc,addc.cc}.{u,s}{32,64}", "T T T u32", "add.cc.u32 t, c, c; $ d, a, b;"},
    {"{sub.cc,subc,subc.cc}.{u,s}{32,64}", "T T T u32", "sub.cc.u32 t, c, 9; $ d, a, b;"},
    {"{mad.{lo,hi}.cc,madc.{lo,hi}{,.cc}}.{u,s}{32,64}", "T T T T u32", "add.cc.u32 t, e, e; $ d, a, b, c;"},
    {"{add,addc}.cc.{u,s}{32,64}/flag", "u32 T T u32", "add.cc.u32 t, c, c; $ a, a, b; addc.u32 d, 0, 0;"},
    {"{sub,subc}.cc.{u,s}{32,64}/flag", "u32 T T u32", "sub.cc.u32 t, c, 9; $ a, a, b; subc.u32 d, 0, 0;"},
    {"{mad,madc}.{lo,hi}.cc.{u,s}{32,64}/flag", "u32 T T T u32", "add.cc.u32 t, e, e; $ a, a, b, c; addc.u32 d, 0, 0;"},

    {"{and,or,xor}.{pred,b16,b32,b64}", "T T T"},
    {"{not.pred,{not,cnot}.b{16,32,64}}", "T T"},
    {"lop3.b32/majority", "T T T T", "$ d, a, b, c, 0xE8;"},
    {"lop3.b32/lopsided", "T T T T", "$ d, a, b, c, 0x1A;"},
    {"lop3.{and,or}.b32", "pred T T T pred", "$ t|d, a, b, c, 0x80, e;"},
    {"{shl.b,shr.b,shr.u,shr.s}{16,32,64}", "T T u32"},
    {"shf.{l,r}.{clamp,wrap}.b32", "T T T u32"},
    {"{{popc,clz}.b,bfind{,.shiftamt}.{u,s}}{32,64}", "u32 T"},
    {"brev.b{32,64}", "T T"},
    {"fns.b32", "T T u32 s32"},
    {"bfe.{u,s}{32,64}", "T T u32 u32"},
    {"bfi.b{32,64}", "T T T u32 u32"},
    {"{szext.{clamp,wrap}.{u,s}32,bmsk.{clamp,wrap}.b32}", "T T u32"},
    {"prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "T T T T"},
    {"v{add,sub,avrg,absdiff,min,max}{2,4}{.u32.u32.u32,.s32.s32.s32,.u32.s32.u32}{,.sat,.add}", "b32 b32 b32 b32"},
    {"vset{2,4}{.u32.u32,.s32.s32}.{eq,ne,lt,le,gt,ge}{,.add}", "b32 b32 b32 b32"},

    {"mov.{pred,b16,b32,b64}", "T T"},
    {"mov.b32/pack", "T b16 b16", "$ d, {a, b};"},
    {"mov.b64/pack", "T b32 b32", "$ d, {a, b};"},
    {"mov.b64/pack4", "T b16 b16 b16 b16", "$ d, {a, b, c, e};"},
    {"mov.b32/unpack", "b16 T", "$ {_, d}, a;"},
    {"mov.b64/unpack", "b32 T", "$ {_, d}, a;"},
    {"mov.b64/unpack4", "b16 T", "$ {_, _, d, _}, a;"},

    {"{add,sub,mul}{,.rn,.rz,.rm,.rp}{{,.ftz}{,.sat}.f32,.f64}", "T T T"},
    {"{fma,mad}.{rn,rz,rm,rp}{{,.ftz}{,.sat}.f32,.f64}", "T T T T"},
    {"div.{{approx,full}{,.ftz}.f32,{rn,rz,rm,rp}{.f32,.ftz.f32,.f64}}", "T T T"},
    {"{rcp,sqrt}.{rn,rz,rm,rp}{.f32,.ftz.f32,.f64}", "T T"},
    {"{rcp,sqrt,rsqrt,sin,cos,lg2,ex2}.approx{,.ftz}.f32", "T T"},
    {"{rcp.approx.ftz,rsqrt.approx{,.ftz}}.f64", "T T"},
    {"{abs,neg}{.f32,.ftz.f32,.f64}", "T T"},
    {"{min,max}{{,.ftz}{,.NaN}{,.xorsign.abs}.f32,.f64}", "T T T"},
    {"{min,max}{,.ftz}{,.NaN}{,.abs}.f32/three", "T T T T"},
    {"copysign.f{32,64}", "T T T"},
    {"testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}", "pred T"},

    {"{add,sub,mul}{,.rn}{{,.ftz}{,.sat}.f16,.bf16}{,x2}", "T T T"},
    {"fma.rn{{,.ftz}{,.sat,.relu}.f16,{,.relu}.bf16}{,x2}", "T T T T"},
    {"{abs,neg}{.f16,.ftz.f16,.bf16}{,x2}", "T T"},
    {"{min,max}{{,.ftz}{,.NaN}{,.xorsign.abs}.f16,{,.NaN}{,.xorsign.abs}.bf16}{,x2}", "T T T"},
    {"{tanh.approx.f32,{tanh.approx.f16,tanh.approx.bf16,ex2.approx.f16,ex2.approx.ftz.bf16}{,x2}}", "T T"},

    {"setp.{{eq,ne}.b,{eq,ne,lt,le,gt,ge}.{u,s},{lo,ls,hi,hs}.u}{16,32,64}", "pred T T"},
    {"setp.{{eq,ne,lt,le,gt,ge}{,u},num,nan}{{,.ftz}.f{16,32},.bf16,.f64}", "pred T T"},
    {"setp.{lt,neu}.{f16x2,bf16x2,f32}/second", "pred T T", "$ p|d, a, b;"},
    {"setp.lt.{and,or,xor}.{s32,f32}", "pred T T pred"},
    {"setp.lt.{and,or,xor}.{s32,f16x2}/second", "pred T T pred", "$ p|d, a, b, !c;"},
    {"set.{eq,lt}.{u32,s32,f32,f16,bf16}.{u16,s32,u64,f32,f64}", "D T T"},
    {"set.{{eq,ne,lt,le,gt,ge}{,u},num,nan}.{f16.f16,ftz.u32.f32,u32.bf16,f16x2.f16x2,bf16x2.bf16x2,u32.f16x2}", "D T T"},
    {"set.le.{and,or,xor}.{u32.s32,ftz.f32.f32,u16.f16}", "D T T pred"},
    {"selp.{{b,u,s}{16,32,64},f32,f64}", "T T T pred"},
    {"slct.{{b16,b32,b64}.{s32,f32},ftz.b32.f32}", "D D D T"},

    {"cvt.{u,s}{8,16,32,64}.{u,s}{8,16,32,64}", "D T"},
    {"cvt.{u,s}{8,16,32}.{s8,u16,s64}/wider", "b64 T"},
    {"cvt.sat.{u{8,16,32,64}.s{8,16,32,64},{u,s}8.u{16,32,64},{u,s}16.u{32,64},{u,s}32.u64}", "D T"},
    {"cvt.sat.{s8.{u8,s16,s32,s64},s16.{u16,s32,s64},s32.{u32,s64},s64.u64}", "D T"},
    {"cvt.{rn,rz,rm,rp}.{{f16,f32,f64}.{u,s}{8,16,32,64},bf16.{u,s}{16,32,64}}", "D T"},
    {"cvt.{rni,rzi,rmi,rpi}.{{u,s}{8,16,32,64}.{f16,f32,f64},{u,s}{16,32,64}.bf16}", "D T"},
    {"cvt.{rni,rzi,rmi,rpi}.ftz.{s32,u32,s64,f32}.f32", "D T"},
    {"cvt.{rni,rzi,rmi,rpi}.{f16.f16,bf16.bf16,f32.f32,f64.f64,sat.f32.f32}", "D T"},
    {"cvt.{rn,rz,rm,rp}.{{f16,bf16}.{f32,f64},{,ftz.}{,sat.}f32.f64,{ftz,sat}.f16.f32,f16.bf16,bf16.f16}", "D T"},
    {"cvt.{{f32,f64}.{f16,bf16},{,ftz.}{,sat.}{f32,f64}.f32,sat.f16.f16,sat.f64.f64,rn.sat.f32.s32}", "D T"},
    {"cvt.{rn,rz}{.relu,.satfinite,.relu.satfinite}.{f16,bf16}.f32", "D T"},
    {"cvt.{rn,rz}{,.relu}{,.satfinite}.{f16x2,bf16x2}.f32", "D T T"},
    {"cvt.{rna{,.satfinite},{rn,rz}{,.satfinite}{,.relu}}.tf32.f32", "D T"},
    {"cvt.rn.satfinite{,.relu}.{e4m3,e5m2,e2m3,e3m2,e2m1}x2.f32", "D T T"},
    {"cvt.rn.satfinite{,.relu}.{e4m3,e5m2}x2.f16x2", "D T"},
    {"cvt.rn{,.relu}.f16x2.{e4m3,e5m2,e2m3,e3m2,e2m1}x2", "D T"},
    {"cvt.{rz,rp}{,.satfinite}.ue8m0x2.f32", "D T T"},
    {"cvt.{{rz,rp}{,.satfinite}.ue8m0x2.bf16x2,rn.bf16x2.ue8m0x2}", "D T"},
    {"cvt.pack.sat.{u,s}16.s32", "u32 s32 s32"},
    {"cvt.pack.sat.{u,s}{2,4,8}.s32.b32", "u32 s32 s32 b32"},
});
// clang-format on

}  // namespace wf::recorder
